"""The command that `resume` prints does reopen the conversation in the real client."""

import shlex
from pathlib import Path

import pytest

pytestmark = pytest.mark.clients

TASK = "Move the refund worker to the new queue."


@pytest.fixture
def shop(memory, project, monkeypatch):
    monkeypatch.chdir(folder := project())
    return folder


@pytest.fixture
def arguments(shop, cli):
    def arguments(client):
        assert (imported := cli("import", "--from", client)).code == 0, imported.err
        return shlex.split(cli("resume", "--json").json["command"])[1:]

    return arguments


def assert_carried_on(model):
    assert TASK in model.turns[-1].text
    assert "And then?" in model.turns[-1].text


def test_claude_reopens(claude, shop, arguments, model):
    claude(shop, TASK)
    claude(shop, "And then?", *arguments("claude-code"))
    assert_carried_on(model)


def test_codex_reopens(codex, shop, arguments, model):
    """`codex resume` needs a terminal, so this only checks that it names the rollout that `exec` carries on."""
    codex(shop, TASK)
    verb, conversation = arguments("codex")
    codex(shop, "And then?", resume=True)
    assert_carried_on(model)
    [rollout] = Path.home().glob(".codex/sessions/**/*.jsonl")
    assert (verb, rollout.stem.endswith(conversation)) == ("resume", True)


def test_gemini_reopens(gemini, shop, arguments, model):
    gemini(shop, TASK)
    gemini(shop, "And then?", *arguments("gemini"))
    assert_carried_on(model)


def test_opencode_reopens(opencode, shop, arguments, model, monkeypatch):
    monkeypatch.setenv("PATH", opencode.folder, prepend=":")
    opencode(shop, "run", TASK)
    opencode(shop, "run", *arguments("opencode"), "And then?")
    assert_carried_on(model)
