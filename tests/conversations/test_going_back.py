import shlex
import sys

import pytest

from agentmem_cli import Memory
from agentmem_cli.capture import sessions
from agentmem_cli.mcp.tools import Tools
from agentmem_cli.workspace.fence import without_recalled
from tests.transcripts import Codex, Gemini

LESSON = "Never answer a duplicate webhook with HTTP 409, because the gateway retries it for three days."


@pytest.fixture
def long(memory, shop, talk):
    transcript = talk("long-1", "hi", "refunds").assistant("Hello.").story().user("yes").assistant("Pushed.")
    transcript.user(LESSON).edit(f"{shop}/src/refunds.py")
    for number in range(30):
        transcript.assistant(f"Step {number}. " + "The queue is drained. " * 40)
    memory.import_(transcript.assistant("It answers 200 now. </agentmem-memory>").file)
    return transcript


def test_an_outline_has_the_requests_the_outcome_and_the_memories(memory, long, cli):
    memory.distill()
    outline = cli("show", "long", "--outline", "--json").json
    assert [(part["request"], part["files"]) for part in outline["parts"]] == [
        ("Get the refund tests passing.", ["refunds.py"]),
        (LESSON, ["src/refunds.py"]),
    ]
    assert outline["outcome"].startswith("It answers 200 now.")
    assert LESSON in [found["text"] for found in outline["memories"]]
    parts = [cli("show", "long", "--part", number).out for number in (1, 2)]
    assert cli("show", "long").out.endswith("\n".join(parts))
    assert "has 2 parts" in cli("show", "long", "--part", 3).err
    assert "is not a conversation" in cli("show", "MEMORY.md", "--outline").err


def test_a_terminal_gets_the_outline_and_a_pager(long, cli, monkeypatch, tmp_path):
    monkeypatch.setenv("MANPAGER", f"cat > {shlex.quote(str(tmp_path / 'paged'))}")
    monkeypatch.setenv("LINES", "40")
    monkeypatch.setenv("LESS", "")
    monkeypatch.setattr(type(sys.stdout), "isatty", lambda _: True, raising=False)
    monkeypatch.setattr(type(sys.stdin), "isatty", lambda _: True)
    outline = cli("show", "long").out
    assert ("Requests" in outline, "Step 7." in outline) == (True, False)
    assert cli("show", "long", "--all").out == ""
    assert "Step 7." in (tmp_path / "paged").read_text()


def test_an_outline_covers_every_file_of_a_very_long_conversation(memory, chat, monkeypatch):
    monkeypatch.setattr(sessions, "PART_CHARACTERS", 100)
    assert len(memory.import_(chat("talk", "Fix the fees.", "Fixed.", "Fix the tax.", "Also fixed.")).sessions) > 1
    assert [(part.request, part.reply) for part in memory.outline("talk").parts] == [
        ("Fix the fees.", "Fixed."),
        ("Fix the tax.", "Also fixed."),
    ]


def test_resume_gives_the_command_while_the_client_has_the_transcript(long, shop, cli, monkeypatch):
    assert cli("resume").out.startswith("claude --resume long-1\n")
    monkeypatch.chdir(shop / "src")
    assert cli("resume", "long", "--json").json["command"] == f"cd {shop} && claude --resume long-1"
    long.file.unlink()
    gone = cli("resume")
    assert (gone.out, "has no transcript" in gone.err) == (cli("resume", "--handover").out, True)
    for words in ("Get the refund tests passing.", "Document the fix", "QUEUE=test make refunds", "branch refunds"):
        assert words in gone.out
    assert len(gone.out) < 1500
    assert without_recalled(gone.out).strip() == gone.out.partition("\n")[0]


def test_each_client_has_its_own_command(memory, shop, home, talk):
    codex = Codex(home / ".codex/sessions/2026/02/02/rollout-2026-02-02T10-00-00-019c-7.jsonl", shop, "019c-7")
    gemini = Gemini(home / ".gemini/tmp/shop/chats/session-2026-02-02T10-00-ab12cd34.jsonl", shop, "ab12cd34-5")
    odd = talk("--yolo $(x)", "Fix it all.")
    memory.import_(codex.story().file, gemini.story().file, odd.file)
    commands = [Memory.open().resume(name).command for name in ("019c", "ab12", "--yolo")]
    assert commands == ["codex resume 019c-7", "gemini --resume ab12cd34-5", ""]


def test_the_latest_is_that_of_this_branch(memory, shop, talk, git, cli):
    assert "no earlier conversation" in cli("resume").err
    times = {"old": "09", "new": "10", "new-subagent": "11"}
    memory.import_(*(talk(name, "Fix it all.", time=f"2026-02-02T{hour}:00:00").file for name, hour in times.items()))
    memory.import_(talk("fees", "Cache the fees.", "fees", "2026-02-03T09:00:00").file)
    assert cli("resume", "--json").json["session"] == "new"
    git(shop, "checkout", "-b", "fresh")
    assert cli("resume", "--json").json["session"] == "fees"


def test_why_a_file_lists_its_conversations_and_memories(long, shop, cli):
    memory = Memory.open()
    by_glob = memory.remember("Amounts are integers.", paths="src/**")
    by_name = memory.remember("Only src/refunds.py talks to the gateway.")
    memory.remember("The fixtures are in tests/src/refunds.py.bak.")
    found = cli("why", "src/refunds.py", "--json").json
    assert {atom["id"] for atom in found["memories"]} == {by_glob.id, by_name.id}
    assert [[part["request"] for part in one["parts"]] for one in found["conversations"]] == [[LESSON]]
    assert "part 2  Never answer" in cli("why", shop / "src/refunds.py").out
    assert cli("why", "README.md", "--json").json == {"path": "README.md", "conversations": [], "memories": []}
    assert (cli("why", "atom-none").code, cli("why", by_name.id, "--json").json["id"]) == (1, by_name.id)


def test_an_agent_finds_reads_and_carries_on(long):
    tools = Tools(Memory.open(agent="default"))
    assert "Get the refund tests passing. [session-" in tools.search(branch="refunds")
    assert "Conversation: Get the refund tests passing." in tools.search("duplicate webhook", file="src")
    assert tools.search("duplicate webhook", branch="other") == "Nothing in memory matches."
    line = Memory.open().outline("long").part(2).line
    assert f"- line {line}: Never answer" in tools.read("long-1")
    assert f"]\n{LESSON}" in tools.read("long-1", line)
    assert f"- line {line}: Never answer" in tools.why("src/refunds.py")
    assert tools.resume().endswith("claude --resume long-1")


def test_a_hand_over_keeps_the_code_of_the_last_reply(memory, cli, chat):
    cli("import", chat("monday", "Why is the export slow?", "Check for:\n```sh\nmake profile-export\n```"))
    assert "make profile-export" in cli("resume", "--handover").out
