"""A team command may be killed at any step, and git may be killed while it holds a lock."""

import os
import shutil
import subprocess

import pytest

from agentmem_cli.team import clones
from agentmem_cli.workspace import git_locks

TEXT = "Webhook events are kept for 90 days."


@pytest.fixture
def kill_at_each_step(tmp_path, tmp_path_factory):
    """Run a command, and then put back in turn each state that a kill before a git call or a rename would leave."""

    def kill_at_each_step(command):
        copies = {}

        def copying_first(step):
            def wrapper(*arguments, **options):
                files = (file for file in tmp_path.rglob("*") if file.is_file() and file.suffix != ".tmp")
                state = frozenset((file, file.read_bytes()) for file in files)
                if state not in copies:
                    copies[state] = shutil.copytree(tmp_path, tmp_path_factory.mktemp("killed"), dirs_exist_ok=True)
                return step(*arguments, **options)

            return wrapper

        with pytest.MonkeyPatch.context() as patch:
            for owner, name in [(subprocess.Popen, "__init__"), (os, "replace"), (os, "rename")]:
                patch.setattr(owner, name, copying_first(getattr(owner, name)))
            command()
        for copy in copies.values():
            for folder in tmp_path.iterdir():
                shutil.rmtree(folder)
            shutil.copytree(copy, tmp_path, dirs_exist_ok=True)
            yield

    return kill_at_each_step


def folders_of(user):
    return [folder.name for folder in user.root.glob("teams/*") if folder.is_dir()]


def is_in_order(user, git):
    """Synced with nothing to tell, and the team's folder is all that there is."""
    [team] = user.teams.list()
    return not team.problem and folders_of(user) == ["payments"] and not git(user.clone, "status", "--porcelain")


def test_a_killed_create_leaves_a_whole_team_or_none(new_user, remote, git, kill_at_each_step):
    asha, outcomes = new_user("asha"), set()
    for _ in kill_at_each_step(lambda: asha.teams.create("payments", str(remote))):
        assert not any(team.problem for team in asha.teams.list())
        asha.teams.sync()
        was_pushed = bool(git(remote, "for-each-ref"))
        assert is_in_order(asha, git) if was_pushed else folders_of(asha) == []
        outcomes.add(was_pushed)
    assert outcomes == {True, False}


def test_a_create_that_was_killed_after_its_push_can_be_run_again(new_user, remote, git, kill_at_each_step):
    asha = new_user("asha")
    for _ in kill_at_each_step(lambda: asha.teams.create("payments", str(remote))):
        if git(remote, "for-each-ref"):
            break
    assert asha.teams.list() == []
    assert asha.teams.create("payments", str(remote)).role == "admin" and is_in_order(asha, git)


def test_a_killed_join_leaves_a_whole_team_or_none(team, new_user, git, kill_at_each_step):
    team.push({"memory/atoms/a.md": team.atom("atom-a", TEXT)})
    mei, outcomes = new_user("mei"), set()
    for _ in kill_at_each_step(lambda: mei.teams.join(str(team.remote))):
        assert not any(joined.problem for joined in mei.teams.list())
        has_joined = bool(mei.teams.sync())
        assert (is_in_order(mei, git) and mei.finds("webhook") == [TEXT]) if has_joined else folders_of(mei) == []
        outcomes.add(has_joined)
    assert outcomes == {True, False}


def test_a_killed_share_is_sent_and_recorded_or_neither(team, git, kill_at_each_step):
    mei, outcomes = team.mei, set()
    note = mei.write("notes/webhooks.md", f"{TEXT}\n")
    for _ in kill_at_each_step(lambda: mei.teams.share("notes/webhooks.md")):
        was_sent = len(mei.teams.proposals()) == 1
        assert ("shared: [payments]" in note.read_text()) == was_sent
        assert bool(git(mei.clone, "for-each-ref", clones.PROPOSED)) == was_sent
        assert is_in_order(mei, git)
        outcomes.add(was_sent)
    assert outcomes == {True, False}


def test_a_killed_share_that_was_merged_meanwhile_still_takes_its_originals_place(team, kill_at_each_step):
    mei, asha = team.mei, team.asha
    mei.write("notes/webhooks.md", f"{TEXT}\n")
    for _ in kill_at_each_step(lambda: mei.teams.share("notes/webhooks.md")):
        if team.branches() != ["main"]:
            break
    assert "A share has not finished" in mei("status").out
    asha.teams.accept()
    mei.teams.sync()
    assert [hit.team for hit in mei.memory.search("webhook")] == ["payments"]


def test_a_killed_accept_leaves_the_proposal_open_or_merged_and_closed(team, git, kill_at_each_step):
    asha, outcomes = team.asha, set()
    proposed = team.mei.teams.share(team.mei.memory.remember(TEXT).id)
    for _ in kill_at_each_step(asha.teams.accept):
        asha.teams.sync()
        is_merged = asha.finds("webhook") == [TEXT]
        assert team.branches() == (["main"] if is_merged else [proposed.branch, "main"])
        assert is_in_order(asha, git)
        outcomes.add(is_merged)
    assert outcomes == {True, False}


def test_a_killed_sync_is_finished_by_the_next_team_command(team, git, kill_at_each_step):
    team.push({"memory/atoms/a.md": team.atom("atom-a", TEXT)})
    mei, outcomes = team.mei, set()
    team.push({"memory/atoms/a.md": None, "memory/atoms/b.md": team.atom("atom-b", "Webhooks are kept a year.")})
    for _ in kill_at_each_step(mei.teams.sync):
        mei.teams.proposals()
        assert is_in_order(mei, git)
        outcomes.add(tuple(mei.finds("webhook")))
    assert outcomes == {(TEXT,), ("Webhooks are kept a year.",)}


def test_files_of_a_half_done_checkout_are_not_taken_for_edits(team, git):
    mei = team.mei
    team.push({"notes/one.md": "One.\n", "notes/two.md": "Two.\n"})
    clone = clones.find(mei.root)
    clone.update_state(sync=clone.fetch())
    mei.write("teams/payments/notes/one.md", "One.\n")
    mei.write("teams/payments/notes/two.md", "")
    mei.write("teams/payments/notes/mine.md", "Mine.\n")
    (mei.clone / ".git/index.lock").touch()
    assert mei("sync").code == 0
    assert [file.name for file in mei.root.glob("teams/.set-aside/**/*.md")] == ["mine.md"]
    assert (mei.clone / "notes/two.md").read_text() == "Two.\n" and not git(mei.clone, "status", "--porcelain")


def test_the_background_sync_does_not_wait_its_interval_after_a_kill(team):
    mei, clone = team.mei, clones.find(team.mei.root)
    assert mei.teams.sync_soon() is False
    clone.update_state(sync=clone.fetch())
    assert [mei.teams.sync_soon() for _ in range(2)] == [True, False]


def test_locks_that_a_dead_git_left_are_cleared(team):
    mei = team.mei
    team.push({"memory/atoms/a.md": team.atom("atom-a", TEXT)})
    refs = ["refs/heads/main", "refs/remotes/origin/main", clones.MERGED, "refs/agentmem/building"]
    locks = [mei.clone / f".git/{name}.lock" for name in ("index", "HEAD", "packed-refs", *refs)]
    for command in (["sync"], ["share", "atom-a", "--text", "Kept a year.", "--yes"]):
        for lock in locks:
            lock.touch()
        assert mei(*command).code == 0 and not any(lock.exists() for lock in locks)
    assert mei.finds("webhook") == [TEXT]


def test_the_lock_of_a_running_git_is_left_alone(team, monkeypatch):
    monkeypatch.setattr(git_locks, "WAIT_SECONDS", 0.1)
    mei, lock = team.mei, team.mei.clone / f".git/{clones.MERGED}.lock"
    command = ["git", "-C", mei.clone, "update-ref", "--stdin"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1) as running:
        running.stdin.write(f"start\nupdate {clones.MERGED} HEAD\nprepare\n")
        assert [running.stdout.readline() for _ in range(2)] == ["start: ok\n", "prepare: ok\n"]
        refused = mei("sync")
        assert refused.code == 1 and "merged.lock" in refused.err and lock.exists()
        running.kill()
    assert lock.exists() and mei("sync").code == 0
