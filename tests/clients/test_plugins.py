"""OpenClaw and Hermes, which run a plugin of ours and keep their conversations in a database."""

import json
import threading
import time
from contextlib import suppress
from urllib.request import urlopen

import pytest

from agentmem_cli import Memory, clients
from agentmem_cli.capture import sessions
from tests.clients.model import Reply
from tests.clients.test_hooks import COMMAND, LESSON, QUESTION, TASK, TODO, wait_for_lesson

pytestmark = pytest.mark.clients

PINNED = "Deploys are frozen on Fridays."
LOADED = "The staging host is called wren."
RECALLED = "Duplicate refunds get HTTP 202."


def stored(memory):
    [session] = memory.list(kinds="session")
    return [turn.message for turn in sessions.parse(session.text)]


def own_words(memory):
    return [message.text for message in stored(memory) if message.is_own_words]


def crowd_the_start(memory):
    """The start text then has room only for what is pinned, so only recall can bring the rest."""
    memory.remember(PINNED, pinned=True)
    memory.remember(LOADED, pinned=True)
    memory.remember(RECALLED + " The payment gateway would otherwise send them again" + ", and again" * 20 + ".")
    (memory.root / "agentmem.yaml").write_text(f"format: 1\nowner: {memory.user}\nbudgets: {{loadout: 170}}\n")


def test_openclaw_works_on_its_own_workspace(openclaw, home, cli, model):
    folder, settings = home / ".openclaw/workspace", (home / ".openclaw/openclaw.json").read_bytes()
    (folder / "MEMORY.md").write_text(f"# Memory\n\n{LOADED}\n")
    assert cli("connect", "openclaw").code == 0
    crowd_the_start(memory := Memory.open(folder))

    search = {"id": "agentmem__search", "args": {"query": "Fridays"}}
    write = {"path": "long.txt", "content": "An event of this size is compressed. " * 200}
    model.script = [Reply(tool="tool_call", input=search), Reply(tool="write", input=write), Reply("Noted.")]
    openclaw(f"What do duplicate refunds get?\n\n{LESSON}")
    system, prompt = (json.dumps(message) for message in model.turns[0].body["messages"][:2])
    assert (system.count(PINNED), system.count(LOADED), RECALLED in system, RECALLED in prompt) == (1, 1, False, True)
    assert model.turns[1].text.count(PINNED) > 1

    assert own_words(memory) == [f"What do duplicate refunds get?\n\n{LESSON}"]
    assert [(message.name, message.text) for message in stored(memory)[1:]] == [
        ("agentmem__search", ""),
        ("edit", ""),
        ("", "Noted."),
    ]
    wait_for_lesson(memory)
    report = cli("import", "--from", "openclaw", "--json").json
    assert (report["unchanged"], report["messages"], report["problems"]) == (1, 0, [])
    conversation = memory.list(kinds="session")[0].fields["session"]
    assert clients.named("openclaw").resume_command(conversation, str(folder))[-1] == "--session=agent:main:main"

    model.requests.clear()
    openclaw(QUESTION, "--session-key", "agent:main:telegram:group:7")
    assert "<agentmem-memory>" not in model.turns[0].text

    assert cli("disconnect", "openclaw").code == 0
    assert (home / ".openclaw/openclaw.json").read_bytes() == settings


def test_openclaw_gets_its_snapshot_back_after_a_compaction(openclaw, cli, model):
    assert cli("connect", "openclaw").code == 0
    model.script = [Reply(tool="exec", input={"command": COMMAND}), Reply("Half way.", tokens=99_000)]
    openclaw(TASK)
    openclaw("Go on.")
    assert any(request.is_compaction for request in model.requests)
    assert "Where you were" not in model.turns[0].text
    snapshot = model.turns[-1].text.partition("Where you were")[2].partition("</agentmem-memory>")[0]
    assert TASK in snapshot and COMMAND in snapshot


def test_hermes_works_in_a_project(hermes, home, memory, project, monkeypatch, cli, model):
    monkeypatch.chdir(shop := project())
    (shop / "AGENTS.md").write_text(f"{LOADED}\n")
    assert cli("connect", "hermes").code == 0
    crowd_the_start(memory)

    model.script = [Reply(tool="mcp__agentmem__search", input={"query": "Fridays"}), Reply("Noted.")]
    hermes(shop, f"What do duplicate refunds get?\n\n{LESSON}")
    first = model.turns[0].text
    assert (first.count(PINNED), first.count(LOADED), first.count(RECALLED)) == (1, 1, 1)
    assert "</agentmem-memory>" in first[first.index(PINNED) : first.index(RECALLED)]
    assert model.turns[1].text.count(PINNED) > 1

    assert own_words(memory) == [f"What do duplicate refunds get?\n\n{LESSON}"]
    assert [(message.name, message.text) for message in stored(memory)[1:]] == [
        ("mcp__agentmem__search", ""),
        ("", "Noted."),
    ]
    wait_for_lesson(memory)
    report = cli("import", "--from", "hermes", "--json").json
    assert (report["unchanged"], report["messages"], report["problems"]) == (1, 0, [])

    conversation = memory.list(kinds="session")[0].fields["session"]
    hermes(shop, "Thanks.", *clients.named("hermes").resume_command(conversation, str(shop))[1:])
    assert own_words(memory)[1:] == ["Thanks."]

    assert cli("disconnect", "hermes").code == 0
    assert "agentmem" not in (home / ".hermes/config.yaml").read_text()
    assert not (home / ".hermes/plugins/agentmem").exists()


def test_hermes_gets_its_snapshot_back_after_a_compaction(hermes, memory, project, monkeypatch, cli, model):
    monkeypatch.chdir(shop := project())
    assert cli("connect", "hermes").code == 0
    commands = [COMMAND, *(f"seq {start} {start + 5000}" for start in range(10_000, 10_006))]
    model.script = [
        Reply(tool="todo", input={"todos": [{"id": "1", "content": TODO, "status": "pending"}]}),
        *(Reply(tool="terminal", input={"command": command}) for command in commands),
        Reply(tool="terminal", input={"command": "echo full"}, tokens=95_000),
        Reply(tool="terminal", input={"command": "echo after"}),
    ]
    hermes(shop, TASK)
    assert any(request.is_compaction for request in model.requests)
    # The turn after the last command. Hermes's review of the conversation may follow it.
    snapshot = json.dumps(model.turns[len(commands) + 3].body["messages"][-1]).partition("Where you were")[2]
    assert TASK in snapshot and TODO in snapshot and commands[-1] in snapshot
    assert own_words(memory) == [TASK]
    ran = [message.target for message in stored(memory) if message.name == "run"]
    assert ran == [*commands, "echo full", "echo after"]


def start_gateway(run_client, home):
    """Gives a way to run commands against it. It is no fixture, since those are also set up outside the namespace."""
    token = {"OPENCLAW_GATEWAY_TOKEN": "dummy-token"}
    arguments = ("openclaw", ["gateway", "run", "--allow-unconfigured", "--bind", "loopback"], home, token, 800)
    threading.Thread(target=run_client, args=arguments, daemon=True).start()
    for _ in range(300):
        with suppress(OSError), urlopen("http://127.0.0.1:18789/readyz", timeout=5):
            return lambda *arguments: run_client("openclaw", arguments, home, token)
        time.sleep(1)
    pytest.fail("the gateway did not start")


def test_openclaws_gateway_gives_nothing_twice_and_flushes_at_a_reset(openclaw, run_client, home, cli, model):
    assert cli("connect", "openclaw").code == 0
    gateway = start_gateway(run_client, home)
    crowd_the_start(memory := Memory.open(home / ".openclaw/workspace"))
    model.script = [Reply("They are accepted."), Reply(tool="exec", input={"command": COMMAND})]
    for prompt in ("What do duplicate refunds get?", TASK):
        gateway("agent", "--agent", "main", "--message", prompt)
    turns = [turn for turn in model.turns if "duplicate refunds get?" in turn.text]
    assert [(turn.text.count(PINNED), turn.text.count(RECALLED)) for turn in turns[:3]] == [(1, 1)] * 3

    gateway("gateway", "call", "sessions.reset", "--timeout", "60000", "--params", '{"key": "agent:main:main"}')
    for _ in range(60):
        if any(COMMAND in snapshot.text for snapshot in memory.list(kinds="snapshot")):
            break
        time.sleep(1)
    else:
        pytest.fail("the reset brought no flush")
    assert own_words(memory) == ["What do duplicate refunds get?", TASK]
