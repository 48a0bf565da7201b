"""Two versions of one file."""

import random

import pytest

from agentmem_cli.backup.merging import merge
from agentmem_cli.workspace import assets, frontmatter

ATOM = "memory/atoms/a.md"


def merged_atom(ours, theirs, texts=("Text.", "Text.")):
    base = {"id": "atom-a", "version": 1, "status": "draft", "tags": ["a", "b"]}
    versions = zip(({}, ours, theirs), ("Text.", *texts), strict=True)
    result = merge(ATOM, *(frontmatter.compose(base | fields, text).encode() for fields, text in versions))
    return assets.parse(ATOM, result.data.decode(), "asha"), result.is_clean


@pytest.mark.parametrize(
    ("name", "one", "other", "expected"),
    [
        ("tags", ["a", "c"], ["a", "b", "c", "d"], ["a", "c", "d"]),
        ("status", "active", "archived", "archived"),
        ("last_said", "2026-02-03", "2026-02-09", "2026-02-09"),
    ],
)
def test_a_field_that_both_changed_is_the_same_whoever_merges(name, one, other, expected):
    for ours, theirs in ((one, other), (other, one)):
        atom, is_clean = merged_atom({name: ours}, {name: theirs})
        assert (atom.fields[name], is_clean) == (expected, True)


def test_a_persons_different_choices_are_a_conflict():
    assert not merged_atom({"guard": "ask"}, {"guard": "deny"})[1]


def test_an_approval_does_not_pass_to_words_that_were_changed_elsewhere():
    atom, is_clean = merged_atom({"approved": "asha"}, {"written_by": "agent"}, ("Text.", "Other words."))
    assert (atom.text.strip(), atom.fields.get("approved"), is_clean) == ("Other words.", None, True)


def test_the_later_snapshot_wins():
    earlier, later = (f"---\nupdated: 2026-02-0{day}T10:00:00\n---\nDay {day}\n".encode() for day in (3, 4))
    for sides in ((earlier, later), (later, earlier)):
        assert merge("memory/context-snapshot.md", b"", *sides) == (later, True)


def test_a_log_entry_that_one_side_removed_stays_removed_beside_a_new_one():
    base = b"# Day\n\n### 09:00 One\n\n### 10:00 Two\n"
    result = merge("memory/2026-02-03.md", base, b"# Day\n\n### 09:00 One\n", base + b"\n### 11:00 Three\n")
    assert result == (b"# Day\n\n### 09:00 One\n\n### 11:00 Three\n", True)


@pytest.mark.parametrize(("path", "form"), [("memory/2026-02-03.md", "\n### 09:00 {}\n- a\n"), ("MEMORY.md", "- {}\n")])
def test_what_a_killed_run_had_received_is_not_added_again(path, form):
    def file(names):
        return ("# Title\n" + "".join(map(form.format, names))).encode()

    assert merge(path, file("A"), file("ABCD"), file("ACE")) == (file("ABCDE"), True)


def test_renames_from_both_machines_are_kept_in_order():
    result = merge("memory/.ledger/projects.txt", b"a -> b\n", b"a -> b\nb -> c\n", b"a -> b\nx -> y\nb -> c\n")
    assert result == (b"a -> b\nb -> c\nx -> y\n", True)


def test_encoding_and_line_ends_survive_and_binary_files_are_not_merged():
    base, ours = ("Größe\r\n\r\nb\r\n\r\nc\r\n".replace("b", line).encode("utf-16") for line in "bB")
    result = merge("notes/a.md", base, ours, "Größe\n\nb\n\nC".encode())
    assert result == ("Größe\r\n\r\nB\r\n\r\nC\r\n".encode("utf-16"), True)
    assert merge("logo.png", b"\x89\0a", b"\x89\0b", b"\x89\0c") == (b"\x89\0b", False)


def test_a_clean_merge_has_every_new_line_and_no_merge_has_markers():
    chance, outcomes = random.Random(1), set()
    for _ in range(40):
        base = [f"line {number}\n" for number in range(6)]
        ours, theirs = list(base), list(base)
        for lines, new in ((ours, "ours\n"), (theirs, "theirs\n")):
            start = chance.randrange(7)
            lines[start : start + chance.randrange(2)] = [new]
        data, is_clean = merge("notes/a.md", *("".join(lines).encode() for lines in (base, ours, theirs)))
        assert (data.count(b"ours\n"), data.count(b"theirs\n"), b"<<" in data) == (1, is_clean, False)
        outcomes.add(is_clean)
    assert outcomes == {True, False}
