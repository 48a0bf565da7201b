"""What the real clients send to their model, once they are connected."""

import json
import os
import time

import pytest

from agentmem_cli import clients
from tests.clients.model import Reply

pytestmark = pytest.mark.clients

LESSON = "Never answer a duplicate webhook with HTTP 409, because the gateway retries it for three days."
QUESTION = "Which HTTP status should a duplicate webhook get from us?"
PROJECT = "git.example.com/shop/payments"
TASK = "Move the refund worker to the new queue."
TODO = "Drain the old refund queue"
COMMAND = "QUEUE=new git --version"


@pytest.fixture
def shop(memory, project, monkeypatch):
    monkeypatch.chdir(folder := project())
    return folder


@pytest.fixture
def connect(shop, cli):
    def connect(client, *options):
        assert (result := cli("connect", client, *options)).code == 0, result.err

    return connect


def wait_for_lesson(memory):
    """Nothing here distills: the stop hook has to have started that."""
    for _ in range(120):
        if any("409" in atom.text for atom in memory.list(kinds="atom")):
            return
        time.sleep(0.5)
    pytest.fail("no atom came of the conversation")


def assert_lesson_arrives(run, memory, model):
    run(LESSON)
    assert LESSON in model.turns[-1].text
    wait_for_lesson(memory)
    model.requests.clear()
    run(QUESTION)
    assert "retries it for three days" in model.turns[0].text
    assert "<agentmem-memory>" in model.turns[0].text


def assert_snapshot_is_back(model):
    compaction = max(number for number, request in enumerate(model.requests) if request.is_compaction)
    after = next(request for request in model.requests[compaction:] if request.is_turn)
    assert "Where you were" not in model.turns[0].text
    assert after.text.count("Where you were") == 1
    snapshot = after.text.partition("Where you were")[2].partition("</agentmem-memory>")[0]
    assert TASK in snapshot
    assert TODO in snapshot.partition("Next Actions")[2]
    assert COMMAND in snapshot


@pytest.mark.parametrize("scope", [(), ("--global",)], ids=["project", "global"])
def test_a_lesson_reaches_claudes_next_conversation(claude, shop, connect, memory, model, scope):
    connect("claude-code", *scope)
    assert_lesson_arrives(lambda prompt: claude(shop, prompt), memory, model)


@pytest.mark.parametrize("scope", [(), ("--global",)], ids=["project", "global"])
def test_a_lesson_reaches_codexs_next_conversation(codex, shop, connect, memory, model, scope):
    connect("codex", *scope)
    assert_lesson_arrives(lambda prompt: codex(shop, prompt), memory, model)


def test_a_lesson_reaches_geminis_next_conversation(gemini, shop, connect, memory, model):
    connect("gemini")
    allowed = ("--allowed-mcp-server-names", "agentmem")  # with no one to ask, it hides the tools that are not allowed
    assert_lesson_arrives(lambda prompt: gemini(shop, prompt, *allowed), memory, model)
    assert "mcp_agentmem_search" in model.turns[0].text


def test_a_lesson_reaches_opencodes_next_conversation(opencode, shop, connect, memory, model):
    connect("opencode")
    assert_lesson_arrives(lambda prompt: opencode(shop, "run", prompt), memory, model)
    assert "agentmem_search" in model.turns[0].text


@pytest.mark.parametrize("scope", [(), ("--global",)], ids=["project", "global"])
def test_a_lesson_reaches_copilots_next_conversation(copilot, shop, connect, memory, model, scope):
    connect("copilot", *scope)
    assert_lesson_arrives(lambda prompt: copilot(shop, prompt), memory, model)
    model.script = [Reply(tool="agentmem-remember", input={"text": TODO})]
    copilot(shop, TASK)
    assert [atom.project for atom in memory.list(kinds="atom") if TODO in atom.text] == [PROJECT]


@pytest.mark.parametrize("scope", [(), ("--global",)], ids=["project", "global"])
def test_a_lesson_reaches_codebuddys_next_conversation(codebuddy, shop, connect, memory, model, scope):
    connect("codebuddy", *scope)
    assert_lesson_arrives(lambda prompt: codebuddy(shop, prompt), memory, model)
    tool = "mcp__agentmem__remember"
    model.script = [
        Reply(tool="WaitForMcpServers", input={"servers": ["agentmem"]}),
        Reply(tool="ToolSearch", input={"tool_names": [tool]}),
        Reply(tool="DeferExecuteTool", input={"toolName": tool, "params": {"text": TODO}}),
    ]
    codebuddy(shop, TASK, "-y")
    assert [atom.project for atom in memory.list(kinds="atom") if TODO in atom.text] == [PROJECT]


@pytest.mark.parametrize("connected", [["claude-code"], ["claude-code", "copilot"]], ids="+".join)
def test_copilot_with_claudes_hooks_gets_and_stores_everything_once(copilot, shop, connect, memory, model, connected):
    for client in connected:
        connect(client)
    memory.remember(LESSON)
    (shop / "app").mkdir()
    model.script = [
        Reply(tool="task", input={"description": "Look", "prompt": "Look.", "agent_type": "explore", "name": "look"}),
        Reply("Nothing to see."),
        Reply("All done."),
    ]
    copilot(shop / "app", QUESTION)
    assert [turn.text.count("for three days") for turn in model.turns] == [1, 1, 1]  # the second is the subagent's
    [session] = memory.list(kinds="session")
    assert [session.text.count(said) for said in (QUESTION, "All done.", "Nothing to see.", LESSON)] == [1, 1, 1, 0]


def test_copilot_works_on_when_agentmem_is_gone(copilot, shop, connect, model):
    for client, file in {
        "claude-code": ".claude/settings.local.json",
        "copilot": ".github/hooks/agentmem.json",
    }.items():
        connect(client)
        (shop / file).write_text((shop / file).read_text().replace('"command": "/', '"command": "/gone/'))
    model.script = [Reply(tool="bash", input={"command": "touch made", "description": "Work"})]
    copilot(shop, TASK)
    assert (shop / "made").exists()


def test_copilot_gets_its_start_text_and_snapshot_back_after_a_compaction(copilot, shop, connect, memory, model):
    connect("copilot")
    memory.remember("Deploys are frozen on Fridays.", pinned=True)
    # One pause lets it compact in the background, and the other lets it write that to its transcript.
    steps = {COMMAND: 1000, "seq 1500": 125_000, "sleep 2": 1000, "sleep 1": 1000, "echo 3": 1000}
    model.script = [Reply(tool="bash", input={"command": c, "description": "Work"}, tokens=n) for c, n in steps.items()]
    copilot(shop, TASK)
    assert all(turn.text.count("frozen on Fridays") <= 1 for turn in model.turns)
    last = model.turns[-1].text
    assert "history has been summarized" in last
    assert (last.count("frozen on Fridays"), last.count("Where you were")) == (1, 1)
    assert COMMAND in last.partition("Where you were")[2]


def test_codebuddy_gets_its_snapshot_back_after_a_compaction(codebuddy, shop, connect, model):
    connect("codebuddy")
    model.script = [
        Reply(tool="TaskCreate", input={"subject": TODO, "description": TODO}),
        Reply(tool="Bash", input={"command": COMMAND}),
        Reply(tool="Bash", input={"command": "true"}, tokens=97_000),
    ]
    codebuddy(shop, TASK, "-y")
    assert_snapshot_is_back(model)


def test_copilots_and_codebuddys_past_is_found_and_resumed(copilot, codebuddy, shop, project, cli, memory, model):
    elsewhere = project("search")
    for name, run in {"copilot": copilot, "codebuddy": codebuddy}.items():
        run(shop, LESSON)
        run(elsewhere, "Another project's business.")
        [path] = cli("import", "--from", name, "--json").json["sessions"]
        [session] = [session for session in memory.list(kinds="session") if session.path == path]
        assert LESSON in session.text
        _, *options = clients.named(name).resume_command(session.fields["session"], str(shop))
        run(shop, "Go on.", *options)
        assert LESSON in model.turns[-1].text


def test_claude_gets_its_snapshot_back_after_a_compaction(claude, shop, connect, model):
    connect("claude-code")
    model.script = [
        Reply(tool="TaskCreate", input={"subject": TODO, "description": TODO}),
        Reply(tool="Bash", input={"command": COMMAND}),
        Reply(tool="Bash", input={"command": "true"}, tokens=95_000),
    ]
    claude(shop, TASK, env={"CLAUDE_CODE_AUTO_COMPACT_WINDOW": "100000"})
    assert_snapshot_is_back(model)


def test_codex_gets_its_snapshot_back_after_a_compaction(codex, shop, connect, model):
    connect("codex")
    model.script = [
        Reply(tool="update_plan", input={"plan": [{"step": TODO, "status": "pending"}]}),
        Reply(tool="exec_command", input={"cmd": COMMAND}, tokens=60_000),
    ]
    codex(shop, TASK, config=["model_auto_compact_token_limit=50000"])
    assert_snapshot_is_back(model)


def test_opencode_gets_its_snapshot_back_after_a_compaction(opencode, shop, connect, model):
    connect("opencode")
    model.script = [
        Reply(tool="todowrite", input={"todos": [{"content": TODO, "status": "pending", "priority": "high"}]}),
        Reply(tool="bash", input={"command": COMMAND, "description": "Check"}, tokens=99_000),
    ]
    opencode(shop, "run", TASK)
    assert_snapshot_is_back(model)


def test_gemini_gets_its_snapshot_back_after_a_compaction(gemini, shop, connect, model):
    connect("gemini")
    model.script = [
        Reply(tool="run_shell_command", input={"command": COMMAND}, tokens=90_000),
        Reply(tool="run_shell_command", input={"command": "seq 1500"}, tokens=90_000),
        Reply("Half way.", tokens=90_000),
        Reply(tool="run_shell_command", input={"command": "echo 2"}),
    ]
    gemini(shop, TASK)
    gemini(shop, "Go on.", "--resume", "latest", settings={"model": {"compressionThreshold": 0.001}})
    assert any(request.is_compaction for request in model.requests)
    result_of_last_tool = json.dumps(model.turns[-1].body["contents"][-1])
    assert TASK in result_of_last_tool.partition("Where you were")[2]


def test_claude_is_asked_once_for_its_lessons_and_records_one(claude, shop, connect, memory, model):
    connect("claude-code")
    model.script = [
        Reply("Done.", tokens=850_000),
        Reply(tool="mcp__agentmem__remember", input={"text": LESSON, "type": "lesson"}, tokens=851_000),
        Reply("Recorded.", tokens=852_000),
    ]
    claude(shop, TASK)
    assert [turn.text.count("Pre-compaction memory flush") > 0 for turn in model.turns] == [False, True, True]
    assert LESSON in [atom.text.strip() for atom in memory.list(kinds="atom")]
    assert "Pre-compaction" not in memory.list(kinds="session")[0].text


def test_claudes_subagent_is_woken_and_a_file_brings_its_memory(claude, shop, connect, memory, model, cli):
    connect("claude-code")
    (shop / "legacy_auth.py").write_text("def login(): ...\n")
    too_long_for_the_start = "The mobile app still depends on legacy_auth.py. " + "Old phones never update. " * 10
    cli("remember", too_long_for_the_start)
    memory.remember("Deploys are frozen on Fridays.", pinned=True)
    (memory.root / "agentmem.yaml").write_text("format: 1\nowner: asha\nbudgets: {loadout: 160}\n")
    model.script = [
        Reply(tool="Agent", input={"description": "Look", "prompt": "Look around.", "run_in_background": False}),
        Reply(tool="Read", input={"file_path": str(shop / "legacy_auth.py")}),
    ]
    claude(shop, "Have a look.")
    before, after = [turn.text for turn in model.turns if "x-claude-code-agent-id" in turn.headers]
    assert "frozen on Fridays" in before
    assert ("mobile app" in before, "mobile app" in after) == (False, True)


def test_opencodes_subagent_gets_the_rules_without_the_snapshot(opencode, shop, connect, memory, model, cli):
    connect("opencode")
    cli("remember", LESSON)
    cli("flush", "--focus", TASK)
    model.script = [Reply(tool="task", input={"description": "Look", "prompt": LESSON, "subagent_type": "general"})]
    opencode(shop, "run", "Have a look.")
    parent, subagent, _ = (turn.text for turn in model.turns)
    assert (TASK in parent, TASK in subagent, "## Rules" in subagent) == (True, False, True)
    usage = memory.usage(all_projects=True)
    assert (len(usage.conversations), usage.repeats) == (1, [])


def test_codex_is_offered_the_memory_tools(codex, shop, connect, model):
    connect("codex")
    codex(shop, "Hello.", config=["mcp_servers.agentmem.required=true"])
    assert "Long-term memory of this user" in model.turns[0].text


def test_past_conversations_are_found(claude, codex, gemini, shop, project, cli, memory):
    for client in (claude, codex, gemini):
        client(shop, LESSON)
    elsewhere = project("search")
    claude(elsewhere, "Another project's business.")
    for name in ("claude-code", "codex", "gemini"):
        assert len(cli("import", "--from", name, "--json").json["sessions"]) == 1, name
    assert [LESSON in session.text for session in memory.list(kinds="session")] == [True] * 3


def test_a_rollout_that_codex_has_compressed_is_found(codex, shop, home, cli, memory, model):
    model.script = [Reply("Looking.", "exec_command", {"cmd": COMMAND}), Reply("Done.")]
    codex(shop, LESSON)
    [rollout] = home.glob(".codex/sessions/**/*.jsonl")
    os.utime(rollout, (time.time() - 9 * 86400,) * 2)
    model.script = [Reply("", "exec_command", {"cmd": "sleep 3"})]  # it compresses in the background
    codex(shop, "Hello.", config=["features.local_thread_store_compression=true"])
    assert not rollout.exists()
    assert len(cli("import", "--from", "codex", "--json").json["sessions"]) == 2
    assert any(LESSON in session.text and COMMAND in session.text for session in memory.list(kinds="session"))


def test_opencodes_past_conversations_are_found(opencode, shop, cli, memory, monkeypatch):
    opencode(shop, "run", LESSON)
    monkeypatch.setenv("PATH", opencode.folder, prepend=":")
    assert len(cli("import", "--from", "opencode", "--json").json["sessions"]) == 1
    assert LESSON in memory.list(kinds="session")[0].text
