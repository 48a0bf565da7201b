"""Approving, retiring, restoring, forgetting and settling many assets at once."""

import pytest

from agentmem_cli import ConflictError, DeniedError, UsageError


@pytest.fixture
def atom(write):
    """Save a distilled atom, and give its id."""

    def atom(name, fields="", text=""):
        header = f"id: atom-{name}\nversion: 1\nevidence: their words\n{fields}".strip()
        write(f"memory/atoms/{name}.md", f"---\n{header}\n---\n{text or f'The fact called {name}.'}\n")
        return f"atom-{name}"

    return atom


def statuses(memory):
    return {asset.id.removeprefix("atom-"): asset.status for asset in memory.list(kinds="atom", all=True)}


def test_a_selector_shows_what_it_finds_asks_and_makes_one_commit(cli, memory, atom, git):
    junk = [atom(f"junk{number}", "tags: [junk]") for number in range(5)]
    atom("gone", "tags: [junk]\nstatus: deprecated")
    atom("good")
    before = statuses(memory)
    for flags, code in [([], 2), (["--dry-run"], 0)]:
        result = cli("retire", "tag:junk", *flags)
        assert result.code == code and all(name in result.err for name in junk) and "atom-good" not in result.err
        assert statuses(memory) == before
    assert "Skipped: atom-gone is deprecated already" in cli("retire", "tag:junk", "--yes").err
    assert [asset.id for asset in memory.list(kinds="atom")] == ["atom-good"]
    assert git(memory.root, "log", "-1", "--format=%B").split("\n") == ["Retire 5 atoms", "", *junk]
    assert cli("restore", *junk).code == 0 and len(memory.list(kinds="atom")) == 6
    assert cli("forget", "tag:junk", "--yes").code == 0 and statuses(memory) == {"good": "active"}
    assert git(memory.root, "log", "-1", "--format=%s") == "Forget 6 atoms"


@pytest.mark.parametrize("other", ["atom-mistyped", "atom-gone", "tag:mistyped", "kind:atmo"])
def test_one_wrong_name_changes_nothing(cli, memory, atom, other):
    atom("gone", "status: deprecated")
    result = cli("retire", atom("good"), other, "--yes")
    assert result.code != 0 and other.removeprefix("kind:") in result.err
    assert statuses(memory)["good"] == "active"


def test_a_selector_stays_in_the_project(memory, atom):
    atom("here", "project: shop/payments")
    atom("there", "project: shop/mobile")
    in_payments = memory.as_(project="shop/payments")
    assert [asset.id for asset in in_payments.batch("retire", "kind:atom", dry_run=True).assets] == ["atom-here"]
    assert len(in_payments.batch("retire", "kind:atom", all_projects=True).assets) == 2


def test_approving_makes_a_draft_and_a_note_the_users_rule(memory, atom):
    names = [atom("draft", f"status: draft\nsupersedes: [{atom('old')}]"), atom("note")]
    with pytest.raises(DeniedError):
        memory.as_(agent="default").batch("approve", *names)
    batch = memory.batch("approve", *names, "atom-old")
    assert [memory.show(name).fields["approved"] for name in names] == ["asha", "asha"]
    assert statuses(memory) == {"draft": "active", "note": "active", "old": "superseded"}
    assert [asset.id for asset in batch.superseded] == [skipped.asset.id for skipped in batch.skipped] == ["atom-old"]


def test_what_changed_after_the_dry_run_is_skipped(memory, atom):
    plan = memory.batch("approve", atom("one"), atom("two"), dry_run=True)
    memory.edit("atom-two", "Something that nobody has read.")
    batch = memory.batch("approve", *plan.stamps, seen=plan.stamps)
    assert [asset.id for asset in batch.assets] == ["atom-one"]
    assert "approved" not in memory.show("atom-two").fields


def test_restoring_two_that_one_atom_replaced_frees_both(memory, atom):
    older = [atom("one", "status: superseded"), atom("two", "status: superseded")]
    atom("new", "supersedes: [atom-one, atom-two]")
    memory.batch("restore", *older)
    assert set(statuses(memory).values()) == {"active"}


def test_a_selector_in_the_inbox_finds_only_what_waits_there(cli, memory, atom):
    atom("one", "status: draft")
    atom("two", "status: draft")
    atom("current")
    assert cli("inbox", "reject", "kind:atom", "--yes").code == 0
    assert statuses(memory) == {"one": "archived", "two": "archived", "current": "active"}


def test_a_draft_that_has_been_approved_can_no_longer_be_rejected(cli, memory, atom):
    memory.approve(atom("one", "status: draft"))
    assert "nothing to settle" in cli("inbox", "reject", "atom-one").err
    assert statuses(memory) == {"one": "active"}


def test_of_two_rivals_approved_together_one_stays(memory, atom):
    memory.batch("inbox approve", atom("one", "conflicts: [atom-two]"), atom("two", "conflicts: [atom-one]"))
    assert statuses(memory) == {"one": "active", "two": "superseded"}


@pytest.mark.parametrize("action", ["approve", "retire", "inbox approve", "inbox keep", "inbox reject"])
def test_undo_puts_back_every_field(memory, atom, action):
    draft = atom("draft", f"status: draft\nconflicts: [{atom('old')}]\nsupersedes: [atom-old]\ndoubt: hedged")

    def fields():
        return [asset.fields | {"version": 0} for asset in memory.list(kinds="atom", all=True)]

    before = fields()
    batch = memory.batch(action, draft)
    assert fields() != before
    memory.undo(batch)
    assert fields() == before and memory.show(draft).version == 3


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("header", ["", "---\r\nversion: 1.10  # kept\r\n---\r\n"])
def test_undo_gives_a_persons_file_its_very_bytes_back(memory, write, encoding, header):
    saved = f"{header}# Café\r\n\r\nLe déploiement a lieu après la révision.\r\n".encode(encoding)
    file = write("notes/plan.md", saved)
    memory.undo(memory.batch("retire", "notes/plan.md"))
    assert file.read_bytes() == saved


def test_undo_never_loses_a_later_edit_or_brings_back_the_forgotten(memory, atom):
    batch = memory.batch("retire", atom("one"), atom("two"))
    memory.edit("atom-two", "Edited since.")
    with pytest.raises(ConflictError):
        memory.undo(batch)
    assert set(statuses(memory).values()) == {"deprecated"}
    with pytest.raises(UsageError):
        memory.undo(memory.batch("forget", "atom-one"))


def test_an_edit_of_a_file_that_was_changed_by_hand_before_is_no_conflict(memory):
    atom = memory.remember("Retries stop after three attempts.")
    file = memory.root / atom.path
    file.write_text(file.read_text().replace("three", "four"))
    before = memory.source(atom.id)
    assert "five" in memory.replace_source(atom.id, before, before.replace("four", "five")).text


def test_an_edit_warns_of_what_it_removed_and_of_an_unknown_status(cli, memory, atom):
    result = cli("edit", atom("one"), "--text", "Use postgres://app:s3cr3tPw9x@db/app", "--set", "status=actve")
    assert "removed before saving: a secret" in result.err and "s3cr3tPw9x" not in result.err
    assert "`status: actve` is none of active" in result.err
