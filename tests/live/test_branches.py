"""A snapshot belongs to its branch and its work tree."""

import pytest

from agentmem_cli import Memory
from tests.transcripts import Claude

NEXT = "Force-push the rewritten branch"


@pytest.fixture
def checkouts(memory, project, git, tmp_path):
    main = project()
    git(main, "commit", "--allow-empty", "-m", "Start")
    git(main, "worktree", "add", "-b", "other", tmp_path / "other")
    return main, tmp_path / "other"


def test_another_worktree_gets_a_line_about_the_work_and_not_its_next_actions(checkouts):
    main, other = (Memory.open(cwd=folder) for folder in checkouts)
    main.live.flush(focus="Removing a leaked file", next_actions=[NEXT])
    assert NEXT in main.wake() and "Other recent work" not in main.wake()
    assert NEXT not in other.wake()
    assert [line[:41] for line in other.wake().split("\n") if "leaked" in line] == [
        "- On branch main: Removing a leaked file "
    ]
    other.live.flush(focus="Writing the changelog", next_actions=["Tag it"])
    assert [NEXT in main.wake(), "Tag it" in main.wake(), "Tag it" in other.wake()] == [True, False, True]


def test_a_snapshot_waits_on_its_branch_and_follows_its_own_conversation(checkouts, git):
    folder = checkouts[0]
    memory = Memory.open(cwd=folder)
    memory.live.flush(conversation="talk", focus="Removing a leaked file", next_actions=[NEXT])
    git(folder, "switch", "-c", "hotfix")
    assert NEXT not in memory.wake()
    assert NEXT in memory.wake(conversation="talk")
    git(folder, "switch", "main")
    assert NEXT in memory.wake()


def test_a_flush_from_elsewhere_goes_by_where_the_conversation_took_place(memory, checkouts, tmp_path):
    main, other = checkouts
    memory.live.flush(Claude(tmp_path / "talk.jsonl", other).story().file)
    assert "Document the fix" in Memory.open(cwd=other).wake()
    assert "Document the fix" not in Memory.open(cwd=main).wake()


def test_a_snapshot_that_names_no_branch_stays_with_the_main_checkout(checkouts, write):
    fields = "project: git.example.com/shop/payments\ndate: 2026-02-02"
    write("memory/snapshots/old.md", f"---\n{fields}\n---\n## Next Actions\n- {NEXT}\n")
    assert [NEXT in Memory.open(cwd=folder).wake() for folder in checkouts] == [True, False]
