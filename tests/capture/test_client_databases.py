"""What is read from the databases of OpenClaw and Hermes, and from the files that came before them."""

import json

import pytest

from agentmem_cli import Memory, clients
from agentmem_cli.capture import sessions
from tests.databases import Hermes, OpenClaw, zstd

RULE = "Never deploy on a Friday."
SUMMARY = "[CONTEXT COMPACTION — REFERENCE ONLY] Earlier turns were compacted."


@pytest.fixture
def shop(memory, project, monkeypatch):
    monkeypatch.chdir(folder := project())
    return folder


@pytest.fixture
def claw(home):
    return Memory.init(home / ".openclaw/workspace", "asha")


def messages(memory):
    return [turn.message for session in memory.list(kinds="session") for turn in sessions.parse(session.text)]


def own_words(memory):
    return sorted(message.text for message in messages(memory) if message.is_own_words)


def names(memory):
    return sorted(session.fields["session"] for session in memory.list(kinds="session"))


@pytest.mark.parametrize("client", ["openclaw", "hermes"])
def test_a_conversation_is_imported_once_and_its_database_is_left_alone(memory, shop, claw, cli, client):
    writer, folder, target = (OpenClaw, claw.root, claw) if client == "openclaw" else (Hermes, shop, memory)
    (claw.root / "AGENTS.md").write_text("Be brief.\n")
    talk = writer(folder).story()
    writer(folder.parent, "elsewhere", **{"key": "agent:main:other"} if client == "openclaw" else {}).user(RULE)
    before = talk.database.read_bytes()
    report = cli("import", "--from", client, "--json").json
    assert (report["messages"], report["problems"], report["left_out"]) == (6, [], {})
    assert [(m.role, m.name, m.target, m.text, m.failed) for m in messages(target)] == [
        ("user", "", "", "Get the refund tests passing.", False),
        ("tool", "plan", "", "- [x] Run the tests\n- [ ] Document the fix", False),
        ("tool", "run", "make refunds", "error: QUEUE is not set", True),
        ("tool", "run", "QUEUE=test make refunds", "4 passed", False),
        ("tool", "edit", f"{folder}/refunds.py", "", False),
        ("assistant", "", "", "We decided to keep the test queue. All four pass.", False),
    ]
    assert talk.database.read_bytes() == before
    talk.user("yes").assistant("Sure?").user("yes")
    assert cli("import", "--from", client, "--json").json["messages"] == 3

    resume = clients.named(client).resume_command
    assert resume("talk-1", str(folder))[0] == client
    assert resume("unknown", str(folder)) is None

    talk.database.write_bytes(b"not a database" * 100)
    failed = cli("import", "--from", client)
    assert failed.code == 1 and "not a database" in " ".join(failed.err.split())


def test_only_the_owners_words_in_openclaw_are_theirs(claw):
    envelope = 'Conversation info (untrusted metadata):\n```json\n{{\n  "{}": true\n}}\n```\n\n'.format
    talk = OpenClaw(claw.root).user(f"{envelope('was_mentioned')}[Mon 2026-02-02 10:00 UTC] One.\n[message_id: 7]")
    talk.user("System: [2026-02-02 10:00:00 UTC] Exec completed\n\nTwo.", is_owner=True)
    talk.user(RULE, is_owner=False).user(RULE, provenance={"kind": "inter_session"})
    talk.user(envelope("is_group_chat") + RULE).user("[OpenClaw heartbeat poll]").user(f"[cron:7 daily] {RULE}")
    OpenClaw(claw.root, "group", key="agent:main:slack:channel:7").user(RULE).user("Three.", is_owner=True)
    OpenClaw(claw.root, "helper", key="agent:main:subagent:7").user(RULE, is_owner=True)
    claw.live.clients.import_from("openclaw")
    assert own_words(claw) == ["One.", "Three.", "Two."]
    assert not any("heartbeat" in message.text for message in messages(claw))


def test_openclaws_older_and_archived_files_are_read_but_not_the_deleted(claw, home):
    (folder := home / ".openclaw/agents/main/sessions").mkdir(parents=True)
    endings = {"old": "", "reset": ".reset.2026-02-02T10-00-00.000Z.zst", "gone": ".deleted.2026-02-02T10-00-00.000Z"}
    for name, ending in endings.items():
        talk = OpenClaw(claw.root, name).user(RULE)
        data = talk.file.read_bytes()
        (folder / f"{name}.jsonl{ending}").write_bytes(zstd.compress(data) if ending.endswith("zst") else data)
    talk.execute("DROP TABLE transcript_events")
    assert claw.live.clients.import_from("openclaw").problems == []
    assert names(claw) == ["old", "reset"]


def test_only_the_users_words_in_hermes_are_theirs(memory, shop):
    steering = "\n\n[OUT-OF-BAND USER MESSAGE — a direct message]\n{}\n[/OUT-OF-BAND USER MESSAGE]".format
    skill = f'[IMPORTANT: The user has invoked the "ship" skill.]\n\n{RULE}\n\nThe user has provided the following '
    talk = Hermes(shop).user(f'[Replying to: "{RULE}"]\n\nOne.\n\n--- Attached Context ---\n\n{RULE}')
    talk.user(f"{skill}instruction alongside the skill invocation: Two.").user(skill)
    talk.user("\0json:" + json.dumps([{"type": "text", "text": "Three."}, {"type": "image_url"}]))
    talk.user(f"[IMPORTANT: Background process 7 ended]\n{RULE}").user(RULE, active=0)
    talk.tool("clarify", {}, question="Which?", user_response="Four.")
    talk.tool("terminal", {"command": "cat page"}, after=steering("Five."), output=steering(RULE))
    Hermes(shop, "job", source="cron").user(RULE)
    Hermes(shop, "group", source="telegram", chat_type="group").user(RULE)
    memory.live.clients.import_from("hermes")
    assert own_words(memory) == ["Five.", "Four.", "One.", "Three.", "Two."]


def test_what_hermes_copies_at_a_compaction_is_stored_once(memory, shop):
    talk = Hermes(shop, end_reason="compression").user("Begin.").assistant("Well?").user("yes").assistant("Done.")
    talk.execute("UPDATE messages SET active = 0, compacted = 1")
    talk.user("Begin.").assistant(SUMMARY).user("yes").assistant("Done.").user("Again.").assistant("Well?").user("yes")
    Hermes(shop, "next", parent_session_id="talk-1").user("Begin.").user(SUMMARY).user("yes").user("Last.")
    memory.live.clients.import_from("hermes")
    assert own_words(memory) == ["Again.", "Begin.", "Last.", "yes", "yes"]
    assert len(messages(memory)) == 8


def test_what_hermes_has_of_no_folder_is_imported_only_outside_a_project(memory, shop, home):
    Hermes(None, "chat", source="telegram").execute("UPDATE sessions SET cwd = NULL").user("One.")
    for name, text in {
        "sessions/chat.jsonl": '{"role": "session_meta"}\n{"role": "user", "content": "One."}\n',
        "sessions/older.jsonl": '{"role": "session_meta"}\n{"role": "user", "content": "Two."}\n',
        "sessions/session_oldest.json": json.dumps(
            {"session_id": "oldest", "session_start": "", "messages": [{"role": "user", "content": "Three."}]}, indent=2
        ),
        "memories/USER.md": "Prefers tea.\n§\nWorks late.",
    }.items():
        (home / ".hermes" / name).parent.mkdir(exist_ok=True)
        (home / ".hermes" / name).write_text(text)
    report = memory.live.clients.import_from("hermes", shop)
    assert list(report.left_out.values()) == [["chat.jsonl", "older.jsonl", "session_oldest.json", "USER.md"]]
    assert (report.sessions, report.notes) == ([], [])
    assert len(memory.live.clients.import_from("hermes", home).notes) == 1
    assert (names(memory), own_words(memory)) == (["chat", "older", "oldest"], ["One.", "Three.", "Two."])
    assert {session.project for session in memory.list(kinds="session")} == {""}
