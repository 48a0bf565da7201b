"""What is particular to the hooks of CodeBuddy, and of Cursor and Copilot, which also run those of Claude Code."""

import json
import subprocess
import threading
import time

import pytest

from agentmem_cli.connections import hook_failures
from agentmem_cli.live import api
from tests.hooks.agents import AGENTS
from tests.hooks.process import in_a_process
from tests.transcripts import TIME, Cursor

LESSON = "Duplicate refunds get HTTP 202."
QUESTION = "What do duplicate refunds get?"
GUESTS = ("cursor", "copilot", "copilot-in-vs-code")


@pytest.fixture
def shop(memory, project, monkeypatch, cli):
    monkeypatch.chdir(folder := project())
    cli("connect", "claude-code", "--no-history")
    memory.remember(LESSON)
    return folder


@pytest.fixture
def start(shop, answer, tmp_path):
    return lambda name, hook=answer, session="talk-1": AGENTS[name](hook, shop, tmp_path / f"{session}.jsonl", session)


@pytest.mark.parametrize("name", GUESTS)
def test_claudes_hook_serves_another_client_until_that_has_its_own(start, answer, memory, cli, name):
    memory.remember("Use bun.", commands=["npm"], guard="deny")
    agent = start(name, lambda _, event: answer("claude-code", event))
    assert LESSON in agent.starts()
    assert agent.runs("npm ci").decision == "deny"
    agent.transcript.story()
    agent.stops()
    assert memory.list(kinds="session")[0].fields["client"] == agent.client

    for scope in ((), ("--global",)):
        cli("connect", agent.client, "--no-history", *scope)
        assert agent.starts() == agent.runs("npm ci").decision == ""


def test_claude_stays_claude_in_another_clients_shell_and_with_a_time_in_its_events(start, cli, monkeypatch):
    cli("connect", "copilot", "--no-history")
    for variable in ("COPILOT_CLI", "CURSOR_VERSION"):
        monkeypatch.setenv(variable, "1")
    claude = start("claude-code")
    assert LESSON in claude.context_in(claude.send("SessionStart", timestamp=TIME))


def test_the_hook_before_a_tool_gives_no_verdict_once_agentmem_is_gone(shop, cli):
    cli("connect", "copilot", "--no-history")
    claudes = json.loads((shop / ".claude/settings.local.json").read_text())["hooks"]["PreToolUse"][0]["hooks"]
    copilots = json.loads((shop / ".github/hooks/agentmem.json").read_text())["hooks"]["PreToolUse"]
    for hook in (*claudes, *copilots):
        done = subprocess.run(f"/gone{hook['command']}", shell=True, capture_output=True, text=True)
        assert (done.returncode, json.loads(done.stdout)) == (0, {})


def test_cursor_is_always_answered_in_json(start, write, monkeypatch):
    def printed(client, name="preToolUse"):
        return start("cursor", lambda _, event: in_a_process(client, event)[0]).send(name, tool_name="Grep")

    assert printed("cursor") == printed("claude-code") == "{}\n"
    write("agentmem.yaml", "format: 99\n")
    assert printed("cursor", "sessionStart") == "{}\n"
    hook_failures.log_path().unlink()
    monkeypatch.setenv("AGENTMEM_HOOKS", "off")
    assert printed("cursor") == "{}\n"


def test_a_prompt_that_overtakes_the_start_does_not_give_the_same_memory(start, monkeypatch):
    agent, given = start("copilot"), []
    monkeypatch.setattr(api, "START_WAIT_SECONDS", 60)
    prompt = threading.Thread(target=lambda: given.append(agent.is_asked(QUESTION)))
    prompt.start()
    time.sleep(0.3)
    assert LESSON in agent.starts()
    prompt.join()
    assert given == [""]

    monkeypatch.setattr(api, "START_WAIT_SECONDS", 0.05)
    assert LESSON in start("copilot", session="never-started").is_asked(QUESTION)


def test_copilots_editing_tool_may_look_at_a_guarded_file(start, shop, memory):
    memory.remember("The schema is generated.", paths=["gen/**"], guard="deny")
    agent = start("copilot")
    for command, decision in {"view": "", "str_replace": "deny"}.items():
        call = {"tool_name": "Edit", "tool_input": {"command": command, "path": str(shop / "gen/a.py")}}
        assert agent.calls(call).decision == decision


def test_cursor_is_guarded_in_the_second_of_its_open_folders(start, shop, project, memory):
    memory.as_(project="git.example.com/shop/payments").remember("Generated.", paths=["gen/**"], guard="deny")
    agent, roots = start("cursor"), [str(project("pay")), str(shop)]
    assert agent.calls(agent.edit_call(str(shop / "gen/a.py")) | {"workspace_roots": roots}).decision == "deny"


def test_cursor_in_a_terminal_is_captured_without_naming_its_transcript(start, shop, home, memory):
    name = "-".join(shop.parts[1:]).replace("_", "-")
    Cursor(home / ".cursor/projects" / name / "agent-transcripts/talk-1.jsonl").user("Keep the old queue.")
    start("cursor").send("stop", transcript_path=None)
    assert "Keep the old queue." in memory.list(kinds="session")[0].text


@pytest.mark.parametrize(("name", "has_lost_it"), [("claude-code", False), ("codebuddy", True)])
def test_what_a_client_drops_on_resuming_is_recalled_again(start, memory, write, name, has_lost_it):
    agent = start(name)
    assert LESSON in agent.is_asked(QUESTION)
    write("agentmem.yaml", "format: 1\nowner: asha\nbudgets: {loadout: 1}\n")
    assert LESSON not in agent.context_in(agent.send("SessionStart", source="resume"))
    assert (LESSON in agent.is_asked(QUESTION)) == has_lost_it


def test_the_users_own_cursor_hooks_stay(shop, cli):
    theirs = {"version": 1, "hooks": {"stop": [{"command": "say done"}]}}
    (file := shop / ".cursor/hooks.json").parent.mkdir()
    file.write_text(json.dumps(theirs))
    cli("connect", "cursor", "--no-history")
    cli("connect", "cursor", "--agent", "scout", "--no-history")
    settings = json.loads(file.read_text())
    assert [hook["command"].split()[-1] for hook in settings["hooks"]["stop"]] == ["done", "scout"]
    file.write_text(json.dumps(settings | {"mine": 1}))
    cli("disconnect", "cursor")
    assert json.loads(file.read_text()) == theirs | {"mine": 1}
