"""What the user decides about distilling: its mode, undoing a run, and rechecking the first release's atoms."""

import pytest

from agentmem_cli.distill.edits import atom_id
from agentmem_cli.errors import DeniedError

THIRTY, NINETY = "We keep processed event IDs for 30 days.", "We keep processed event IDs for 90 days."
JUNK = "Don't fix anything."


def test_in_review_everything_waits_in_the_inbox_and_nothing_is_retired(memory, cli, chat, atoms):
    memory.import_(chat("monday", THIRTY))
    memory.distill()
    assert cli("distill", "--mode", "review").code == 0
    memory.import_(chat("tuesday", NINETY, "Noted.", "We always squash commits.", date="2026-03-01"))
    cli("distill", "--background")
    assert (atoms(), len(atoms("draft")), len(memory.inbox.items())) == ([THIRTY], 2, 2)


def test_off_stops_background_runs_but_neither_capture_nor_a_run_by_hand(memory, cli, chat, atoms):
    cli("distill", "--mode", "off")
    assert cli("import", chat("monday", THIRTY)).code == 0
    cli("distill", "--background")
    assert atoms() == []
    cli("distill")
    assert atoms() == [THIRTY]


def test_a_mode_is_a_persons_to_set_and_a_wrong_one_is_named(memory, cli, write):
    assert cli("distill", "--mode", "often").code == 2
    with pytest.raises(DeniedError):
        memory.as_(agent="builder").distilling.set_mode("auto")
    write("agentmem.yaml", "format: 1\nowner: asha\ndistill: often\n")
    assert "auto, review or off" in cli("distill").err


def test_what_was_undone_does_not_return_in_the_background(memory, chat, atoms):
    memory.import_(chat("monday", THIRTY))
    memory.distill_in_background()
    memory.undo_distill()
    memory.import_(chat("monday", THIRTY, "Noted.", "We always squash commits."))
    memory.distill_in_background()
    assert atoms() == ["We always squash commits."]
    memory.distill()
    assert THIRTY in atoms()


@pytest.fixture
def old_atom(memory, chat, write, git):
    """An atom as the first release distilled it from a message of its own."""

    def old_atom(text, status="active", more=""):
        [session] = memory.import_(chat(f"chat-{len(memory.list(kinds='session'))}", text)).sessions
        name = atom_id(f"{session}#m1", "", text)
        fields = f'id: {name}\nversion: 1\nstatus: {status}\nsources: [{session}#m1]\nevidence: "{text}"\n{more}'
        write(f"memory/atoms/{name}.md", f"---\n{fields}---\n{text}\n")
        git(memory.root, "add", "memory/atoms")
        git(memory.root, "commit", "-m", "Distill: 1 atom")
        return name

    return old_atom


def test_a_recheck_archives_junk_in_one_commit_that_can_be_undone(memory, old_atom, cli, atoms, git):
    old_atom(THIRTY)
    old_atom(JUNK)
    old_atom("Fix it up.", "draft")
    assert "--recheck" in cli("distill", "--dry-run").err
    assert "--recheck" in cli("doctor").out and "--recheck" in cli("status").out
    commits = int(git(memory.root, "rev-list", "--count", "HEAD"))
    assert "Would archive 2" in cli("distill", "--recheck", "--dry-run").err

    assert len(cli("distill", "--recheck", "--json").json["archived"]) == 2
    assert (atoms(), atoms("archived")) == ([THIRTY], [JUNK, "Fix it up."])
    assert int(git(memory.root, "rev-list", "--count", "HEAD")) == commits + 1
    assert "--recheck" not in cli("doctor").out + cli("status").out

    memory.undo_distill()
    assert (atoms(), atoms("draft")) == ([JUNK, THIRTY], ["Fix it up."])


def test_a_recheck_leaves_whatever_a_person_has_touched(memory, old_atom, git):
    memory.edit(old_atom("Fix it up."), "Fix it all up.")
    memory.edit(old_atom("Push it."), fields={"tags": ["git"]})
    memory.restore(memory.retire(old_atom("Try again.")).id)
    memory.equip("builder", old_atom("Look at it."))
    old_atom("Go on.", more="pinned: true\n")
    memory.remember(JUNK)
    assert memory.distilling.recheck().archived == []


def test_what_junk_pushed_out_is_current_again(memory, old_atom, atoms):
    good = old_atom(THIRTY, "superseded")
    old_atom(JUNK, more=f"supersedes: [{good}]\n")
    memory.distilling.recheck()
    assert atoms() == [THIRTY]


def test_without_its_conversation_an_atom_is_judged_by_its_own_words(memory, old_atom, atoms):
    old_atom(THIRTY)
    old_atom(JUNK)
    for session in memory.list(kinds="session"):
        (memory.root / session.path).unlink()
    memory.distilling.recheck()
    assert atoms() == [THIRTY]


@pytest.mark.parametrize(("before", "is_kept"), [("The batch size is 200.", True), ("Fix it up.", False)])
def test_a_recheck_keeps_a_change_only_if_what_it_replaced_was_a_fact(memory, old_atom, atoms, before, is_kept):
    older = old_atom(before, "superseded", "last_said: 2026-01-01T10:00:00\n")
    change = "Set the batch size to 500."
    old_atom(change, more=f"supersedes: [{older}]\nlast_said: 2026-02-01T10:00:00\n")
    memory.distilling.recheck()
    assert atoms() == ([change] if is_kept else [])
