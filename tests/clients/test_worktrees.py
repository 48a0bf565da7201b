"""The real clients, in a worktree that was made after `connect`."""

import re

import pytest

pytestmark = pytest.mark.clients

RULE = "The staging port is always 8443."
QUESTION = "Which port does staging use?"


@pytest.fixture
def new_worktree(memory, project, git, cli, monkeypatch):
    def new_worktree(client):
        monkeypatch.chdir(shop := project())
        git(shop, "commit", "--allow-empty", "-m", "Start")
        assert cli("connect", client).code == cli("remember", RULE).code == 0
        git(shop, "worktree", "add", "../refunds")
        return shop.with_name("refunds")

    return new_worktree


def assert_connected(model):
    assert RULE in model.turns[0].text
    assert re.search("mcp__agentmem|agentmem_search", model.turns[0].text)


def test_claude_has_memory_in_a_new_worktree(new_worktree, claude, model):
    claude(new_worktree("claude-code"), QUESTION)
    assert_connected(model)


def test_codex_has_memory_in_a_new_worktree(new_worktree, codex, model):
    codex(new_worktree("codex"), QUESTION, config=["mcp_servers.agentmem.required=true"])
    assert_connected(model)


def test_gemini_has_memory_in_a_new_worktree(new_worktree, gemini, model):
    gemini(new_worktree("gemini"), QUESTION, "--allowed-mcp-server-names", "agentmem")
    assert_connected(model)


def test_opencode_has_memory_in_a_new_worktree(new_worktree, opencode, model):
    opencode(new_worktree("opencode"), "run", QUESTION)
    assert_connected(model)
