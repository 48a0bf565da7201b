import io
import random

import pytest

from agentmem_cli.capture import lists

FACTS = ["Use bun here.", "Café prices are in €."]


@pytest.mark.parametrize(
    "data",
    [
        "- {}\n- {}\n".format(*FACTS).encode(),
        "- {}\n-\xa0{}\n".format(*FACTS).encode(),
        "{}\r\n\r\n{}".format(*FACTS).encode("utf-8-sig"),
        "# Rules\n{}\n{}\n".format(*FACTS).encode("utf-16"),
        "---\ntags: [a]\n---\n# Rules\n<!-- mine -->\n1. {}\n\n## More\n\n* [x] {}\n-\n".format(*FACTS).encode(),
        "    • {}\n    • {}\n".format(*FACTS).encode(),
    ],
)
def test_a_list_gives_the_same_facts_however_it_was_saved(data):
    assert lists.parse(data) == (FACTS, [])


def test_every_item_comes_out_whole_whatever_the_bullets_and_spacing():
    chance = random.Random(18)
    for _ in range(200):
        items = [f"Fact {number}." + chance.choice(["", "\nIt wraps.", "\n- Nested."]) for number in range(5)]
        bullet, gap = chance.choice(["- ", "* ", "1. ", "10) "]), chance.choice(["\n", "\n\n"])
        text = gap.join(bullet + item.replace("\n", "\n" + " " * len(bullet)) for item in items)
        assert lists.parse(text.encode()).items == items


def test_a_list_on_stdin_is_one_commit_and_what_it_passes_over_is_named(memory, cli, git, monkeypatch):
    text = "Our rules:\n\n- Use bun here.\n- Amounts are cents.\n- Use bun here.\n"
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
    result = cli("remember", "--list", "-", "--tag", "rules", "--json")
    assert [(atom["text"], atom["tags"]) for atom in result.json] == [
        ("Use bun here.", ["rules"]),
        ("Amounts are cents.", ["rules"]),
    ]
    assert "on line 1" in result.err and len(git(memory.root, "log", "--format=%s").split("\n")) == 2


@pytest.mark.parametrize("text", ["", "# Only a heading\n", "- A fact.\n" * 201, f"- Fine.\n- {'long ' * 14_000}\n"])
def test_a_bad_list_saves_nothing(memory, cli, tmp_path, text):
    (tmp_path / "list.md").write_text(text)
    assert cli("remember", "--list", "list.md").code == 2
    assert memory.list(kinds="atom") == []


def test_a_missing_file_or_both_a_text_and_a_list_is_an_error(memory, cli):
    assert "nowhere.md" in cli("remember", "--list", "nowhere.md").err
    assert cli("remember", "A fact.", "--list", "-").code == cli("remember").code == 2


def test_a_list_that_was_copied_with_a_terminals_colours_keeps_its_items_apart():
    coloured = b"- Use pnpm.\n\x1b[32m- Never deploy on Fridays.\x1b[0m\n\x1b[1;33m-\x1b[m Tag each release.\n"
    assert lists.parse(coloured).items == ["Use pnpm.", "Never deploy on Fridays.", "Tag each release."]
