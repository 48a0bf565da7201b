"""Every worktree of a project is connected, and conversations in those that were removed are still its own."""

import shutil

import pytest

from agentmem_cli import Memory, clients
from agentmem_cli.connections.connect import hook_of
from tests.capture.test_notes import save
from tests.transcripts import Claude

FILES = ["src/pay/refund.py", "src/pay/charge.py", "tests/test_refund.py"]


@pytest.fixture
def shop(memory, project, git, monkeypatch):
    monkeypatch.chdir(folder := project())
    for name in FILES:
        save(folder / name, "")
    git(folder, "add", ".")
    git(folder, "commit", "-m", "Start")
    return folder


@pytest.fixture
def add_worktree(shop, git):
    def add_worktree(name):
        git(shop, "worktree", "add", shop.with_name(name))
        return shop.with_name(name)

    return add_worktree


def is_connected(name, folder):
    return bool(hook_of(clients.named(name), folder))


def test_worktrees_old_and_new_are_connected_and_disconnected_together(shop, cli, git, add_worktree):
    names, old = ("codex", "gemini"), add_worktree("old")
    for name in names:
        cli("connect", name)
    new = add_worktree("new")
    assert all(is_connected(name, folder) for name in names for folder in (old, new))
    assert git(new, "status", "--porcelain") == ""
    cli("disconnect", "codex")
    assert [is_connected(name, new) for name in names] == [False, True]
    cli("disconnect", "gemini")
    assert not (shop / ".git/hooks/post-checkout").exists()


def test_claude_code_is_connected_in_the_main_checkout_which_its_worktrees_read(shop, cli, add_worktree, monkeypatch):
    monkeypatch.chdir(add_worktree("refunds"))
    cli("connect", "claude-code")
    assert is_connected("claude-code", shop)
    assert not (shop / ".git/hooks/post-checkout").exists()


def test_a_named_agent_keeps_its_worktree(shop, cli, git, add_worktree, monkeypatch):
    monkeypatch.chdir(scouts := add_worktree("scouts"))
    cli("connect", "gemini", "--agent", "scout")
    assert not is_connected("gemini", shop)
    monkeypatch.chdir(shop)
    cli("connect", "gemini")
    cli("disconnect", "gemini")
    assert hook_of(clients.named("gemini"), scouts)[-1] == "scout"
    assert git(scouts, "status", "--porcelain") == ""


def test_a_repositorys_own_git_hooks_are_left_alone(shop, cli, git):
    hook = save(shop / ".git/hooks/post-checkout", "#!/bin/sh\necho theirs\n")
    assert "git hooks of its own" in cli("connect", "codex").err
    cli("disconnect", "codex")
    assert hook.read_text() == "#!/bin/sh\necho theirs\n"
    hook.unlink()
    git(shop, "config", "core.hooksPath", ".husky")
    assert "git hooks of its own" in cli("connect", "codex").err
    assert not hook.exists()


def test_conversations_of_removed_worktrees_are_offered_and_others_counted(shop, cli, git, add_worktree, home):
    def conversation(name, folder, branch="main", files=()):
        transcript = Claude(home / f".claude/projects/{name}/{name}.jsonl", folder, name)
        transcript.user(f"Work on {name}.", gitBranch=branch)
        for file in files:
            transcript.tool("Read", {"file_path": f"{folder}/{file}"}, "text")

    deleted, removed = add_worktree("deleted"), add_worktree("refunds")
    shutil.rmtree(deleted)
    git(shop, "worktree", "remove", removed)
    conversation("here", shop)
    conversation("deleted", deleted)
    conversation("branch", removed, "refunds")
    conversation("merged", shop.with_name("merged"), "long-gone", FILES)
    conversation("stranger", shop.with_name("payments-legacy"), files=[FILES[0], "src/a.py", "src/b.py"])

    said = cli("connect", "claude-code").err
    assert "4 past conversations" in said
    assert "skipped 1 file, from a folder that is gone" in said
    assert Memory.open().list(kinds="session") == []
    assert "into 4 sessions" in cli("connect", "claude-code", "--yes").err
    sessions = Memory.open().list(kinds="session")
    assert sorted(session.fields["session"] for session in sessions) == ["branch", "deleted", "here", "merged"]
    assert {session.project for session in sessions} == {"git.example.com/shop/payments"}


def test_conversations_that_are_imported_or_forgotten_are_not_offered_again(shop, cli, home):
    def conversation(name, text):
        Claude(home / f".claude/projects/a/file-{name}.jsonl", shop, name).user(text)

    conversation("one", "The egret is late.")
    conversation("two", "The heron is early.")
    conversation("empty", " ")
    assert "into 2 sessions" in cli("connect", "claude-code", "--history").err
    assert cli("forget", Memory.open().list(kinds="session")[0].id, "--yes").code == 0
    assert "--history" not in cli("connect", "claude-code").err
    conversation("three", "The stork is back.")
    assert "4 past conversations here, 1 of them new" in cli("connect", "claude-code").err


def test_at_a_terminal_each_offer_can_be_declined(shop, cli, home, monkeypatch):
    save(shop / "README.md", "The egret job runs hourly.")
    Claude(home / ".claude/projects/a/one.jsonl", shop, "one").user("The egret is late.")
    questions = []
    monkeypatch.setattr("agentmem_cli.cli.output.is_interactive", lambda: True)
    monkeypatch.setattr("typer.confirm", lambda question, **_: bool(questions.append(question)))
    assert cli("connect", "claude-code", "--distill-with", "off").code == 0
    assert (len(questions), Memory.open().search("egret")) == (2, [])
