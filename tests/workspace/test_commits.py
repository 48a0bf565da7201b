import errno
import os

import pytest

from agentmem_cli import AgentmemError, Memory
from agentmem_cli.workspace import commits


def subjects(git, memory):
    return git(memory.root, "log", "--format=%s").split("\n")


def test_each_operation_is_one_commit_of_its_own_paths(memory, write, git):
    write("mine.md", "staged by a person")
    git(memory.root, "add", "mine.md")
    old = memory.remember("Keep IDs for 30 days")
    new = memory.remember("Keep IDs for 90 days", supersedes=old.id)
    assert subjects(git, memory) == [
        "Remember: Keep IDs for 90 days",
        "Remember: Keep IDs for 30 days",
        "Start the workspace",
    ]
    assert set(git(memory.root, "show", "--name-only", "--format=").split()) == {old.path, new.path}
    assert git(memory.root, "status", "--porcelain") == "A  mine.md"


def test_a_hand_edit_gets_its_version_at_the_next_commit(memory, git):
    file = memory.root / memory.remember("Port 80").path
    file.write_text(file.read_text().replace("Port 80", "Port 8080"))
    assert memory.history(file.name[:-3])[0].commit == ""
    memory.log("Something else")
    memory.log("And more")
    latest, first = memory.history(file.name[:-3])
    assert (latest.version, latest.message, first.version) == (2, "Record hand edits", 1)
    assert "-Port 80\n+Port 8080" in latest.diff
    assert git(memory.root, "status", "--porcelain") == ""


def test_someone_elses_repository_gets_a_warning_and_no_commit_until_asked(project, cli, git):
    repository = project()
    git(repository, "commit", "--allow-empty", "-m", "theirs")
    assert "private memory" in cli("init", repository / "notes").err
    Memory.open(repository / "notes").remember("One")
    assert git(repository, "log", "--format=%s") == "theirs"
    cli("init", repository / "notes", "--commit")
    atom = Memory.open(repository / "notes").remember("Two")
    assert git(repository, "show", "--name-only", "--format=") == f"notes/{atom.path}"


def test_a_persons_git_lock_is_left_alone_and_the_write_is_committed_later(memory, git, caplog):
    lock = memory.root / ".git/index.lock"
    lock.touch()
    atom = memory.remember("Written meanwhile")
    assert lock.exists()
    assert "left for the next commit" in caplog.text
    lock.unlink()
    memory.log("Later")
    assert atom.path in git(memory.root, "ls-tree", "-r", "--name-only", "HEAD")


def test_locks_that_a_killed_agentmem_left_are_healed(memory, git):
    (memory.root / ".git/index.lock").write_bytes((memory.root / ".git/agentmem-signature").read_bytes())
    (memory.root / ".git/refs/heads/main.lock").touch()
    memory.remember("After the crash")
    assert subjects(git, memory)[0] == "Remember: After the crash"


def test_a_full_disk_changes_nothing_and_says_so(memory, git, monkeypatch):
    old = memory.remember("Keep IDs for 30 days")
    room = [os.fsync]

    def fsync(descriptor):
        if not room:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        room.pop()(descriptor)

    monkeypatch.setattr(os, "fsync", fsync)
    with pytest.raises(AgentmemError, match=r"cannot write in .*No space left"):
        memory.remember("Keep IDs for 90 days", supersedes=old.id)
    assert git(memory.root, "status", "--porcelain") == ""


def test_a_failed_part_of_an_operation_leaves_no_write(memory):
    with memory.workspace.change("Outer") as change:
        change.write("kept.md", "x")
        with pytest.raises(AgentmemError), memory.workspace.change("Inner"):
            change.write("dropped.md", "x")
            change.edit("missing.md", {"status": "draft"})
    assert change.paths == ["kept.md"]


def test_a_workspace_overrides_a_template(memory, write):
    write("templates/procedure.md", "# How to {{title}}\n")
    assert memory.show(memory.new("procedure", "Deploy")).text == "# How to Deploy\n"
    assert memory.search("title") == []


@pytest.mark.parametrize("name", ["index.lock", "HEAD.lock", "refs/heads/main.lock", "MERGE_HEAD"])
def test_what_stops_commits_is_named_by_doctor_and_status(memory, cli, git, name):
    (memory.root / ".git" / name).touch()
    assert cli("remember", "The relay is Postfix.").code == 0
    sign = "a merge or rebase is unfinished" if name == "MERGE_HEAD" else name
    for command in ("doctor", "status"):
        assert sign in cli(command, "--json").out and sign in cli(command).out
    (memory.root / ".git" / name).unlink()
    assert sign not in cli("doctor").out + cli("status").out
    memory.log("Later")
    assert git(memory.root, "status", "--porcelain") == ""


def test_a_large_workspace_is_searched_for_hand_edits_only_at_times_and_loses_none(memory, git, monkeypatch):
    touched, other = (memory.remember(text) for text in ("Port 80", "Host alpha"))
    monkeypatch.setattr(commits, "_SMALL_INDEX", 0)
    for atom in (touched, other):
        file = memory.root / atom.path
        file.write_text(file.read_text() + "By hand\n")
    memory.retire(touched.id)
    assert subjects(git, memory)[:2] == [f"Retire {touched.id}", "Record hand edits"]
    assert [revision.version for revision in memory.history(touched.id)] == [3, 2, 1]
    assert git(memory.root, "status", "--porcelain") == f"M {other.path}"
    monkeypatch.setattr(commits, "_FULL_CHECK_INTERVAL", 0)
    memory.log("Later")
    assert (git(memory.root, "status", "--porcelain"), memory.show(other.id).version) == ("", 2)
