"""A project keeps its memory and its hooks when its remote or its folder changes."""

import json
import shutil

import pytest

from agentmem_cli import Memory
from agentmem_cli.distill.edits import is_unreviewed
from agentmem_cli.workspace import renames, user
from agentmem_cli.workspace.registry import find_workspace

FACT = "The staging port is always 8443."
SHOP, ACME = "git.example.com/shop/app", "git.example.com/acme/app"


@pytest.fixture
def app(memory, project, cli, monkeypatch):
    """A connected project with one fact, and no remote."""
    monkeypatch.chdir(folder := project("app", remote=""))
    cli("connect", "claude-code")
    cli("remember", FACT)
    return folder


@pytest.fixture
def set_remote(git):
    def set_remote(folder, name):
        git(folder, "config", "remote.origin.url", f"https://{name}.git")

    return set_remote


def finds(folder, words="staging port"):
    return bool(Memory.open(cwd=folder).search(words))


def has_hooks(folder):
    return find_workspace(folder, registered_only=True) is not None


def test_a_hook_recalls_after_the_remote_is_added_and_renamed(app, set_remote, spawn):
    for name in (SHOP, ACME, SHOP):
        set_remote(app, name)
        event = {"hook_event_name": "SessionStart", "session_id": name, "cwd": str(app), "source": "startup"}
        assert "8443" in spawn("hook", "claude-code", stdin=json.dumps(event)).out
        assert [atom.project for atom in Memory.open().list(kinds="atom")] == [name]


def test_no_file_is_rewritten_and_no_other_project_gains(app, set_remote, memory, project, git, cli):
    set_remote(app, SHOP)
    assert finds(app)
    assert git(memory.root, "show", "--name-only", "--format=") == renames.FILE
    assert f"{SHOP}, formerly {app}" in cli("status").out
    assert not finds(project("billing"))


def test_removing_the_remote_or_moving_the_folder_keeps_them_too(app, set_remote, git):
    set_remote(app, SHOP)
    assert finds(app)
    git(app, "remote", "remove", "origin")
    assert (has_hooks(app), finds(app)) == (True, True)
    moved = app.rename(app.with_name("moved"))
    assert (has_hooks(moved), finds(moved)) == (True, True)


def test_clones_with_the_old_and_the_new_remote_are_one_project(app, set_remote, project):
    set_remote(app, SHOP)
    assert finds(app)
    set_remote(app, ACME)
    assert finds(app)
    old, new = project("old", f"https://{SHOP}"), project("new", f"https://{ACME}")
    Memory.open(cwd=old).remember("The egret job runs hourly.")
    for clone in (app, old, new):
        assert (has_hooks(clone), finds(clone), finds(clone, "egret")) == (True, True, True)


@pytest.mark.parametrize("remote", ["", "https://git.example.com/other/thing"])
def test_another_repository_in_the_same_folder_inherits_nothing(
    app, set_remote, project, remote, tmp_path, monkeypatch
):
    set_remote(app, SHOP)
    assert finds(app)
    monkeypatch.chdir(tmp_path)
    shutil.rmtree(app)
    other = project("app", remote)
    assert not finds(other)
    set_remote(other, "git.example.com/other/renamed")
    assert not finds(other)


def test_a_copy_that_is_given_its_own_remote_is_its_own_project(app, set_remote):
    copy = shutil.copytree(app, app.with_name("copy"))
    set_remote(copy, ACME)
    assert (has_hooks(copy), finds(copy), finds(app)) == (False, False, True)


def test_a_project_that_the_first_release_connected_is_followed(app, set_remote):
    shutil.rmtree(user.state_folder() / "clones")
    set_remote(app, SHOP)
    assert (has_hooks(app), finds(app)) == (True, True)


def test_deleting_the_line_parts_two_projects_for_good(app, set_remote, memory):
    set_remote(app, SHOP)
    assert finds(app)
    (memory.root / renames.FILE).write_text("")
    assert not finds(app)
    (memory.root / renames.FILE).write_bytes(f"\ufeff{app} -> {SHOP}\r\n".encode())
    assert finds(app)


def test_distilled_atoms_logs_graphs_and_pages_carry_on(app, set_remote, chat, cli):
    rule = "Never deploy the payments worker on Fridays."
    (app / "pay.py").write_text("def refund():\n    pass\n")
    (app / "guide.md").write_text("# Guide\n\nRefunds are batched nightly.\n")
    for command in (("import", chat("one", rule)), ("distill",), ("log", "Fed the heron"), ("code", "add", ".")):
        assert cli(*command).code == 0
    cli("wiki", "add", "guide.md")
    before = {asset.path for asset in Memory.open().list(kinds=["atom", "code", "wiki"])}

    set_remote(app, SHOP)
    for command in (("import", chat("two", rule)), ("distill",), ("code", "add", "."), ("wiki", "add", "guide.md")):
        assert cli(*command).code == 0
    memory = Memory.open()
    assert {asset.path for asset in memory.list(kinds=["atom", "code", "wiki"])} == before
    [atom] = [atom for atom in memory.list(kinds="atom") if "Fridays" in atom.text]
    assert (len(atom.sources), is_unreviewed(atom)) == (2, True)
    assert len(memory.list(kinds="scenario")) == 1
    assert "heron" in memory.wake()
    assert finds(app, "heron")
    assert "pay.py" in cli("code", "search", "refund").out
