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


@pytest.mark.parametrize(
    ("text", "items", "passed_over"),
    [
        ("Never do these:\n- Push.\n- Merge.", ["Never do these: Push.", "Never do these: Merge."], []),
        ("# Shop\n## Python\n- Spaces.\n## Go\n- Tabs.", ["Python: Spaces.", "Go: Tabs."], [1]),
        ("# Python\n- Spaces.\n\nGo\n==\n- Tabs.", ["Python: Spaces.", "Go: Tabs."], []),
        ("# Don'ts\n- Push.", ["Don'ts: Push."], []),
        ("## Go\n### Tests\n**Never**\n- Sleep.\n## General\n- Ask.", ["Go: Tests: Never: Sleep.", "Ask."], []),
        ("Always:\n- Test.\nNever:\n- Push.", ["Always: Test.", "Never: Push."], []),
        ("- Never:\n- Push.", ["Never: Push."], []),
        ("Never:\n\nIt broke once.\n\n- Push.\n\nThe rest is advice.\n\n- Test.", ["Never: Push.", "Test."], [3, 7]),
        ("Avoid the following.\n• Tabs.", ["Avoid the following. Tabs."], []),
        ("Never:\nPush.\nMerge.\n\nTest.", ["Never: Push.", "Never: Merge.", "Test."], []),
        ("Run:\n```\nmake\n```\n- Test.", ["Test."], [1, 2]),
        ("Our rules:\n- Test.", ["Test."], []),
    ],
)
def test_an_item_keeps_the_headings_and_the_lead_in_that_give_it_its_meaning(text, items, passed_over):
    assert lists.parse(text.encode()) == (items, passed_over)


def test_a_prohibition_stays_one_in_a_list_and_in_an_imported_instruction_file(memory, cli, tmp_path):
    text = "Never do these:\n\n- Commit to main."
    (tmp_path / "CLAUDE.md").write_text(text)
    cli("import", "CLAUDE.md")
    memory.distill()
    assert [asset.text.strip() for asset in memory.list(kinds=["note", "atom"])] == [text]
    [atom] = cli("remember", "--list", "CLAUDE.md", "--json").json
    assert atom["text"] == "Never do these: Commit to main."


def test_every_item_comes_out_whole_whatever_the_bullets_and_spacing():
    chance = random.Random(18)
    for _ in range(200):
        items = [f"Fact {number}." + chance.choice(["", "\nIt wraps.", "\n- Nested."]) for number in range(5)]
        bullet, gap = chance.choice(["- ", "* ", "1. ", "10) "]), chance.choice(["\n", "\n\n"])
        text = gap.join(bullet + item.replace("\n", "\n" + " " * len(bullet)) for item in items)
        assert lists.parse(text.encode()).items == items


def test_a_list_on_stdin_is_one_commit_and_what_it_passes_over_is_named(memory, cli, git, monkeypatch):
    text = "We agreed on this in May.\n\n- Use bun here.\n- Amounts are cents.\n- Use bun here.\n"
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
