import sys

import pytest

from agentmem_cli.workspace.git import Git, GitError
from agentmem_cli.workspace.git_history import History


@pytest.fixture(params=["sha1", "sha256"])
def history(tmp_path, request):
    """Two commits, read from a folder below the repository's top."""
    folder = tmp_path / "repo $HOME" / "inner"
    folder.mkdir(parents=True)
    Git(folder.parent)("init", "--initial-branch=main", f"--object-format={request.param}")
    git = Git(folder)
    (folder / "old [1].md").write_text("one\n")
    git("add", ".")
    git("commit", "-m", "Add\n\nWhy: é", env=git.identity("asha"))
    git("mv", "old [1].md", "né w.md")
    git("commit", "-m", "Rename", env=git.identity("asha"))
    return History(folder)


def test_reads_commits_refs_and_trees(history):
    second, first = history.log()
    assert (first.subject, first.message, second.parents) == ("Add", "Add\n\nWhy: é\n", [first.id])
    assert history.refs("refs/heads/") == {history.current_branch(): second.id}
    assert history.is_ancestor(first.id, "main") and not history.is_ancestor("main", first.id)
    [(path, entry)] = history.tree("HEAD").items()
    assert (path, entry.size, history.blobs([entry.blob])) == ("né w.md", 4, {entry.blob: b"one\n"})
    assert history.file_at(first.id, "old [1].md") == b"one\n"
    assert history.patch("old [1].md", first.id).endswith("+one")


def test_reads_what_commits_did_to_files(history):
    followed = history.changes("--follow", paths=["né w.md"])
    assert [(change.status, change.old_path) for change in followed] == [("R", "old [1].md"), ("A", "old [1].md")]
    assert [change.path for change in history.changes("--diff-filter=D")] == ["old [1].md"]
    assert [change.status for change in history.changes_between("HEAD^", "HEAD")] == ["A", "D"]


def test_what_is_missing_is_an_answer_or_a_git_error(history, tmp_path):
    assert (history.resolve("--all"), history.file_at("HEAD", "none.md")) == ("", None)
    assert history.log(paths=["none.md"]) == []
    with pytest.raises(GitError, match="bad revision"):
        history.log("nowhere")
    with pytest.raises(GitError):
        history.blobs(["1" * len(history.resolve("HEAD"))])
    with pytest.raises(GitError, match="not in a git repository"):
        History(tmp_path / "none").log()


def test_a_git_hooks_variables_do_not_redirect_it(history, tmp_path, monkeypatch):
    for name in ("GIT_DIR", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY"):
        monkeypatch.setenv(name, str(tmp_path))
    assert len(history.log()) == 2


def test_the_repositorys_config_runs_nothing(history, tmp_path):
    for setting in ("diff.external", "core.fsmonitor"):
        Git(history.folder)("config", setting, f"touch {tmp_path}/ran")
    (history.folder / "né w.md").write_text("two\n")
    assert history.patch("né w.md").endswith("+two")
    assert not (tmp_path / "ran").exists()


@pytest.mark.skipif(sys.platform == "win32", reason="GitPython has no time-out there")
def test_a_call_that_hangs_is_ended(history):
    Git(history.folder)("config", "alias.hang", "!exec sleep 1")
    with pytest.raises(GitError, match="did not finish"):
        history.repo.git.hang(kill_after_timeout=0.1)
