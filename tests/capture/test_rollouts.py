"""What Codex and opencode do to a conversation's files: compress, go back, rename and fork."""

import json
import sys

from agentmem_cli.capture import sessions
from tests.transcripts import MILLISECONDS, Codex, Opencode

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

DAY = ".codex/sessions/2026/02/02"


def messages(memory):
    [session] = memory.list(kinds="session")
    return [turn.message for turn in sessions.parse(session.text)]


def compress(file):
    packed = file.with_name(f"{file.name}.zst")
    packed.write_bytes(zstd.compress(file.read_bytes()))
    file.unlink()
    return packed


def test_a_compressed_rollout_is_the_same_conversation(memory, project, home, cli, monkeypatch):
    monkeypatch.chdir(shop := project())
    rollout = Codex(home / DAY / "rollout-talk-1.jsonl", shop).user("One.")
    memory.import_(rollout.file)
    packed = compress(rollout.user("Two.").file)
    assert cli("import", "--from", "codex", "--json").json["messages"] == 1
    assert memory.import_(packed).messages == 0
    assert [message.text for message in messages(memory)] == ["One.", "Two."]
    packed.write_bytes(packed.read_bytes()[:-20])
    for source in ([packed], ["--from", "codex"]):
        assert "jsonl.zst: its compressed data is damaged or cut off" in cli("import", *source).err


def test_going_back_in_codex_abandons_what_its_earlier_rollout_still_holds(memory, home):
    first = Codex(home / DAY / "rollout-talk-1.jsonl").user("Kept.").user("Taken back.").file
    records = [json.loads(line) | {"ordinal": n} for n, line in enumerate(first.read_text().splitlines())]
    first.write_text("".join(json.dumps(record) + "\n" for record in records))
    records[0]["payload"]["history_base"] = {"thread_id": "talk-1", "end_ordinal_exclusive": 3}
    records[-1]["payload"]["item"] |= {"id": "new", "content": [{"text": "Edited."}]}
    (second := first.with_name("rollout-talk-1_2.jsonl")).write_text(json.dumps(records[0]) + "\n")
    second.write_text(second.read_text() + json.dumps(records[-1]) + "\n")
    (home / ".codex/session_index.jsonl").write_text('{"id": "talk-1", "thread_name": "Ports"}\n')
    memory.import_(compress(first), second)
    found = [(message.text, message.abandoned) for message in messages(memory)]
    assert found == [("Kept.", False), ("Taken back.", True), ("Edited.", False)]
    assert memory.list(kinds="session")[0].title == "Ports"


def test_what_a_fork_of_opencode_copied_was_not_said_again(memory, tmp_path):
    fork = Opencode(tmp_path / "fork.json").user("Copied.")
    fork.export["info"]["time"] = {"created": MILLISECONDS + 1}
    memory.import_(fork.part("user", {"type": "text", "text": "New."}, time={"created": MILLISECONDS + 2}).file)
    assert [(message.text, message.is_own_words) for message in messages(memory)] == [
        ("Copied.", False),
        ("New.", True),
    ]
