"""Each writing command, stopped at each of its steps: a rename, a deletion or a call of git."""

import errno
import itertools
import os
import re
import shutil
import signal
import sys
from contextlib import contextmanager

import pytest

from agentmem_cli import AgentmemError, Memory
from agentmem_cli.workspace import git_locks

_watchers = []


def _on_event(event, arguments):
    if _watchers and event in ("os.rename", "os.remove", "subprocess.Popen"):
        watcher = _watchers.pop()  # so that it does not see its own steps
        try:
            watcher(event, arguments)
        finally:
            _watchers.append(watcher)


sys.addaudithook(_on_event)


@contextmanager
def before_each_step(watcher):
    _watchers.append(watcher)
    try:
        yield
    finally:
        _watchers.clear()


COMMANDS = {
    "remember": "remember Batches-have-900-rows. --supersedes ATOM",
    "log": "log Rotated-the-keys",
    "new": "new procedure Deploy",
    "import": "import chats notes/CLAUDE.md",
    "flush": "flush --focus Exporting --transcript chats/wednesday.jsonl",
    "distill": "distill",
    "undo": "distill --undo",
    "edit": "edit ATOM --text Batches-have-700-rows.",
    "retire": "retire ATOM",
    "forget": "forget ATOM --yes",
    "equip": "equip reviewer ATOM",
    "skill": "skill add notes/deploy",
    "wiki": "wiki add notes/CLAUDE.md notes/deploy/steps.md",
    "init": "init --no-commit",
    "approve": "approve atom-draft",
    "inbox approve": "inbox approve atom-draft --yes",
    "inbox keep": "inbox keep atom-draft --yes",
    "inbox reject": "inbox reject atom-draft --yes",
    "restore": "restore ATOM",
    "unequip": "unequip reviewer ATOM",
    "code": "code add notes/tool",
}
PREPARED_BY = {"restore": "remember", "unequip": "equip"}
DRAFT = "---\nid: atom-draft\nversion: 1\nstatus: draft\nsupersedes: [ATOM]\n---\nExports use batches of 800 rows.\n"


@pytest.fixture
def command(request, memory, chat, cli, tmp_path, monkeypatch):
    """A command's arguments, in a workspace that has a distilled atom, its summaries, and more to distill."""
    monkeypatch.setattr(git_locks, "wait_for_git", lambda folder: True)
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)  # only a power cut could tell
    cli("import", chat("monday", "The export job must always use batches of 500 rows."))
    cli("distill")
    [atom] = memory.list(kinds="atom", all=True)
    if atom.status == "draft":
        memory.approve(atom.id)
    cli("import", chat("tuesday", "Never deploy the billing service on Fridays."))
    chat("wednesday", "Hello")
    chat("thursday", "Hello again")
    (tmp_path / "notes/deploy").mkdir(parents=True)
    (tmp_path / "notes/CLAUDE.md").write_text("# Rules\n\nAlways squash before merging.\n")
    (tmp_path / "notes/deploy/SKILL.md").write_text("---\nname: deploy\ndescription: Deploy it\n---\nSee steps.md\n")
    (tmp_path / "notes/deploy/steps.md").write_text("# Steps\n\nRun make deploy.\n")
    (tmp_path / "notes/tool").mkdir()
    (tmp_path / "notes/tool/main.py").write_text("def main():\n    pass\n")
    if "atom-draft" in COMMANDS[request.param]:
        with memory.workspace.change("Add a draft") as change:
            change.write("memory/atoms/draft.md", DRAFT.replace("ATOM", atom.id))
    if request.param in PREPARED_BY:
        cli(*COMMANDS[PREPARED_BY[request.param]].replace("ATOM", atom.id).split())
    return COMMANDS[request.param].replace("ATOM", atom.id).split()


def snapshot(folder):
    """Each file's bytes, and None for each folder. Git's sample hooks would only slow the tests down."""
    paths = (path for path in folder.rglob("*") if path.suffix != ".sample")
    return {path.relative_to(folder).as_posix(): None if path.is_dir() else path.read_bytes() for path in paths}


def contents(root):
    """The workspace's own files."""
    files = (file for top in root.iterdir() if top.name != ".git" for file in (top, *top.rglob("*")) if file.is_file())
    return {file.relative_to(root).as_posix(): file.read_bytes() for file in files}


def put_back(folder, state):
    shutil.rmtree(folder)
    folder.mkdir()
    for path, data in sorted(state.items()):
        if data is None:
            (folder / path).mkdir()
        else:
            (folder / path).write_bytes(data)


def states_during(root, run):
    """What a kill at each step would leave on the disk. One run gives them all, far quicker than a run for each."""
    states = []

    def record(event, arguments):
        state = snapshot(root)
        if state not in states:
            states.append(state)

    with before_each_step(record):
        run()
    return states


@pytest.mark.parametrize("command", COMMANDS, indirect=True)
def test_after_a_kill_at_any_step_a_reading_command_finds_all_or_nothing(command, memory, cli, git):
    before, commits = contents(memory.root), int(git(memory.root, "rev-list", "--count", "HEAD"))
    states = states_during(memory.root, lambda: cli(*command))
    after, outcomes = contents(memory.root), []
    for state in states:
        put_back(memory.root, state)
        workspace = Memory.open().workspace
        outcomes.append([before, after].index(contents(memory.root)))
        assert not workspace.journal_path.exists()
        if workspace.commits:
            assert git(memory.root, "status", "--porcelain") == ""
            assert int(git(memory.root, "rev-list", "--count", "HEAD")) == commits + outcomes[-1]
            assert list(memory.root.glob(".git/*.lock")) == [workspace.lock_path]
    assert outcomes == sorted(outcomes) and set(outcomes) == {0, 1}


@pytest.mark.parametrize("command", ["remember", "forget", "distill", "import"], indirect=True)
def test_the_exit_status_says_whether_it_was_saved_whichever_rename_or_git_call_fails(command, memory, cli, home):
    before, start = contents(memory.root), snapshot(home)
    for failing in itertools.count():
        steps = itertools.count()

        def fail(event, arguments, steps=steps, failing=failing):
            if event != "os.remove" and next(steps) == failing:
                raise OSError(errno.EIO, os.strerror(errno.EIO))

        put_back(home, start)
        with before_each_step(fail):
            result = cli(*command)
        assert (result.code == 0) == (contents(memory.root) != before), (failing, result)
        if next(steps) <= failing:
            break


def test_a_killed_init_can_be_run_again(home, cli, git, monkeypatch):
    monkeypatch.setattr(git_locks, "wait_for_git", lambda folder: True)
    root = home / "agentmem"
    states = states_during(root, lambda: cli("init", "--user", "asha"))
    whole = contents(root)
    for state in states:
        put_back(root, state)
        assert cli("init", "--user", "asha").code == 0
        assert (contents(root), git(root, "log", "--format=%s")) == (whole, "Start the workspace")


@pytest.mark.skipif(not hasattr(os, "fork"), reason="it forks")
@pytest.mark.parametrize("command", ["forget"], indirect=True)
def test_a_forget_that_is_killed_before_its_ledger_can_be_run_again(command, memory, cli):
    def kill(event, arguments):
        if event == "os.rename" and re.search("ledger.forgotten", str(arguments[1])):
            os.kill(os.getpid(), signal.SIGKILL)

    if (child := os.fork()) == 0:
        try:
            with before_each_step(kill):
                cli(*command)
        finally:
            os._exit(0)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == -signal.SIGKILL
    assert len(memory.list(kinds="atom")) == 1  # a process that was open all along recovers too
    assert cli(*command).code == 0
    assert "500 rows" not in cli("search", "export batches").out


def test_a_kill_during_the_rollback_changes_nothing_and_a_later_hand_edit_stays(memory, write):
    for name in ("a.md", "b.md", "edited.md"):
        write(name, "old")

    def operation():
        with memory.workspace.change("Several saves") as change:
            change.write("a.md", "newer")
            change.write("edited.md", "new")
            change.save()
            change.write("a.md", "old")
            change.delete("b.md")
            change.write("c.md", "new")
            change.save()
            return snapshot(memory.root)

    wanted = contents(memory.root) | {"edited.md": b"by hand"}
    put_back(memory.root, operation() | {"edited.md": b"by hand"})
    for state in states_during(memory.root, memory.workspace.recover):
        put_back(memory.root, state)
        memory.workspace.recover()
        assert contents(memory.root) == wanted


def test_an_operation_or_a_part_that_fails_after_saving_is_rolled_back(memory):
    before = contents(memory.root)
    with pytest.raises(KeyboardInterrupt), memory.workspace.change("Outer") as change:
        change.write("outer.md", "x")
        with pytest.raises(AgentmemError), memory.workspace.change("Inner"):
            change.write("inner.md", "x")
            change.save()
            change.edit("missing.md", {"status": "draft"})
        change.save()
        assert contents(memory.root) == before | {"outer.md": b"x"}
        raise KeyboardInterrupt
    assert contents(memory.root) == before


def test_a_reader_leaves_a_live_operation_alone(memory, spawn):
    with memory.workspace.change("Slow") as change:
        change.write("note.md", "x")
        change.save()
        assert spawn("list").code == 0
    assert (memory.root / "note.md").exists()


def test_a_purge_that_is_killed_at_any_step_is_finished_or_never_began(memory, cli, git, monkeypatch):
    monkeypatch.setattr(git_locks, "wait_for_git", lambda folder: True)
    atom = memory.remember("The vault opens with xylophone marmalade.")
    before, outcomes = contents(memory.root), []
    for state in states_during(memory.root, lambda: cli("forget", atom.id, "--purge", "--yes")):
        put_back(memory.root, state)
        assert cli("list").code == 0
        outcomes.append(contents(memory.root) != before)
        if outcomes[-1]:
            assert "xylophone" not in git(memory.root, "log", "--all", "--reflog", "--patch")
            assert git(memory.root, "fsck", "--unreachable") == ""
            assert not any(b"xylophone" in data for data in snapshot(memory.root).values() if data)
        assert git(memory.root, "status", "--porcelain") == ""
    assert outcomes == sorted(outcomes) and set(outcomes) == {False, True}


def test_a_failure_after_saving_is_a_warning_and_one_before_is_a_failure(memory, cli, monkeypatch):
    def fail(*arguments):
        raise OSError(errno.EIO, os.strerror(errno.EIO))

    monkeypatch.setattr(Memory, "conflicts", fail)
    result = cli("remember", "The relay is Postfix.")
    assert (result.code, len(memory.list(kinds="atom"))) == (0, 1)
    assert "saved, but then" in result.err
    assert cli("remember", "The relay is Exim.", "--supersedes", "nothing").code == 1


def test_retiring_several_is_one_operation(memory, cli, git):
    first, second = (memory.remember(text).id for text in ("The relay is Postfix.", "Builds run on Mondays."))
    assert (cli("retire", first, "nothing").code, memory.show(first).status) == (1, "active")
    assert (cli("retire", first, second).code, memory.list(kinds="atom")) == (0, [])
    assert git(memory.root, "log", "-1", "--format=%s") == f"Retire {first}, {second}"
