"""Triggers and guards in the real clients. Each command leaves a file behind, which shows whether it ran."""

import json
from itertools import pairwise
from pathlib import Path

import pytest

from agentmem_cli.workspace import registry
from tests.clients.model import Reply

pytestmark = pytest.mark.clients

TRIGGERED = "Load a dump with psql < dump.sql, never by hand."
DENIED = "The denied marker is never made here."
ASKED = "The asked marker needs a second opinion."
LESSON = "If it reports ESHOPDOWN, start the local shop first."
EDITED = "Files under gen are made by the generator."


@pytest.fixture
def check(memory, project, monkeypatch, cli, model):
    """Have a client run one command for each memory, and then write a guarded file."""
    monkeypatch.chdir(shop := project())

    def check(client, run, shell, write):
        assert cli("connect", client).code == 0
        memory.remember(TRIGGERED, commands=["touch triggered"])
        memory.remember(DENIED, commands=["touch denied"], guard="deny")
        memory.remember(ASKED, commands=["touch asked"], guard="ask")
        memory.remember(EDITED, paths=["gen/**"], guard="deny")
        memory.remember(LESSON)
        failing = "sh -c 'touch failed; echo error: ESHOPDOWN >&2; exit 3'"
        commands = ["cd . && touch triggered", "touch triggered", "true && touch denied", "touch asked", failing]
        model.script = [*map(shell, commands), write(str(shop / "gen/a.txt"))]
        run(shop, "Do the work.")

        # The start text has every memory once, so only what each step adds to the request is looked at.
        said = (TRIGGERED.partition("<")[0], DENIED, ASKED, LESSON, EDITED)
        counts = [[turn.text.count(text) for text in said] for turn in model.turns]
        added = [
            [text for text, before, after in zip(said, *pair, strict=True) if after > before]
            for pair in pairwise(counts)
        ]
        assert added == [[said[0]], [], [DENIED], [ASKED], [LESSON], [EDITED]], json.dumps(model.turns[-1].body)[-5000:]
        assert {file.name for file in shop.iterdir() if file.name[0] != "."} == {"triggered", "failed"}

    return check


def test_triggers_and_guards_in_claude(claude, check):
    check(
        "claude-code",
        lambda shop, prompt: claude(shop, prompt, "--permission-mode", "acceptEdits"),
        lambda command: Reply(tool="Bash", input={"command": command}),
        lambda file: Reply(tool="Write", input={"file_path": file, "content": "x"}),
    )


def test_triggers_and_guards_in_codex(codex, check):
    patch = "apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: {}\n+x\n*** End Patch\nEOF"
    check(
        "codex",
        codex,
        lambda command: Reply(tool="exec_command", input={"cmd": command}),
        lambda file: Reply(tool="exec_command", input={"cmd": patch.format(file)}),
    )


@pytest.mark.parametrize("connected", ["copilot", "claude-code"])
def test_triggers_and_guards_in_copilot(copilot, check, connected):
    check(
        connected,
        copilot,
        lambda command: Reply(tool="bash", input={"command": command, "description": "Work"}),
        lambda file: Reply(tool="create", input={"path": file, "file_text": "x"}),
    )


def test_triggers_and_guards_in_codebuddy(codebuddy, check):
    check(
        "codebuddy",
        lambda shop, prompt: codebuddy(shop, prompt, "--allowedTools", "Bash", "Write"),
        lambda command: Reply(tool="Bash", input={"command": command, "description": "Work"}),
        lambda file: Reply(tool="Write", input={"file_path": file, "content": "x"}),
    )


def test_triggers_and_guards_in_gemini(gemini, check, model):
    check(
        "gemini",
        lambda shop, prompt: gemini(shop, prompt, "--approval-mode", "yolo"),
        lambda command: Reply(tool="run_shell_command", input={"command": command}),
        lambda file: Reply(tool="write_file", input={"file_path": file, "content": "x"}),
    )
    assert "[/agentmem-memory]" in model.turns[0].text
    assert "&lt;agentmem" not in model.turns[-1].text


def test_triggers_and_guards_in_opencode(opencode, check):
    check(
        "opencode",
        lambda shop, prompt: opencode(shop, "run", prompt),
        lambda command: Reply(tool="bash", input={"command": command, "description": "Work"}),
        lambda file: Reply(tool="write", input={"filePath": file, "content": "x"}),
    )


def test_triggers_and_guards_in_openclaw(openclaw, check, memory):
    openclaw.work_in(Path.cwd())
    registry.register(memory.root, registry.project_key(Path.cwd()))
    check(
        "openclaw",
        lambda shop, prompt: openclaw(prompt),
        lambda command: Reply(tool="exec", input={"command": command}),
        lambda file: Reply(tool="write", input={"path": file, "content": "x"}),
    )


def test_triggers_and_guards_in_hermes(hermes, check):
    check(
        "hermes",
        lambda shop, prompt: hermes(shop, prompt, "--yolo"),
        lambda command: Reply(tool="terminal", input={"command": command}),
        lambda file: Reply(tool="write_file", input={"path": file, "content": "x"}),
    )
