import io

import pytest

from agentmem_cli.errors import DeniedError

THIRTY, NINETY = "We keep processed event IDs for 30 days.", "We keep processed event IDs for 90 days."


@pytest.fixture
def conflict(memory, tell):
    """A pinned atom is never replaced without a person."""
    memory.remember(THIRTY, pinned=True)
    return tell(NINETY, date="2099-01-01").drafts[0]


@pytest.mark.parametrize(
    ("action", "current"), [("approve", [NINETY]), ("keep", [THIRTY, NINETY]), ("reject", [THIRTY])]
)
def test_settling_a_conflict(memory, cli, atoms, conflict, action, current):
    [item] = cli("inbox", "--json").json
    assert (item["kind"], item["id"], item["others"][0]["text"]) == ("conflict", conflict.id, THIRTY)
    assert NINETY not in memory.loadout().text

    assert cli("inbox", action, conflict.id).code == 0

    assert (atoms(), memory.inbox.items()) == (current, [])
    assert [text for text in (THIRTY, NINETY) if text in memory.loadout().text] == current


def test_plain_approve_settles_a_conflict_too(memory, atoms, conflict):
    memory.approve(conflict.id)
    assert atoms() == [NINETY]


def test_plain_retire_of_the_draft_leaves_the_old_atom_current(memory, atoms, conflict):
    memory.retire(conflict.id)
    assert atoms() == [THIRTY]


def test_on_a_terminal_it_asks_about_each(cli, atoms, conflict, monkeypatch):
    monkeypatch.setattr("agentmem_cli.cli.output.is_interactive", lambda: True)
    monkeypatch.setattr("sys.stdin", io.StringIO("x\nv\na\n"))
    asked = cli("inbox")
    assert asked.code == 0 and f"    {NINETY}" in asked.out and f"Approved {conflict.id}." in asked.err
    assert atoms() == [NINETY]


def test_an_agent_cannot_settle_and_a_wrong_action_is_wrong_usage(memory, cli, conflict):
    with pytest.raises(DeniedError):
        memory.as_(agent="default").inbox.settle(conflict.id, "approve")
    assert cli("inbox", "bless", conflict.id).code == 2


def test_a_stale_memory_is_listed_until_it_is_kept(memory):
    atom = memory.remember("The freeze lasts through January.", expires="2020-01-31")
    assert [(item.kind, item.id) for item in memory.inbox.items()] == [("stale", atom.id)]
    assert memory.inbox.settle(atom.id, "keep").status == "active"
    assert memory.inbox.items() == []


def test_a_lesson_is_suggested_for_sharing_to_someone_with_a_team(memory, git, tmp_path):
    atom = memory.remember("Drain the queue before a restart.", type="lesson")
    memory.remember("The staging password is plum-Tiger-4471.", type="lesson")
    assert memory.inbox.items() == []
    git(tmp_path, "init", "--bare", "-b", "main", "team.git")
    memory.teams.create("pay", str(tmp_path / "team.git"))
    assert [item.command for item in memory.inbox.items()] == [f"agentmem share {atom.id}"]
    memory.inbox.settle(atom.id, "private")
    assert memory.inbox.items() == []
