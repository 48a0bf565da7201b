import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agentmem_cli.workspace import markdown
from agentmem_cli.workspace.templates import filled_in
from agentmem_cli.workspace.text import line_at

BLOCKS = [
    "# Title",
    "### Deeper `code`",
    "plain words",
    "a stray ` tick",
    "an open `<!--` in code",
    "```sh\n# a comment\n<!-- not one\n```",
    "~~~\n```\n# inside\n~~~",
    "````md\n```\n# inside\n```\n````",
    "```\n> ```\n# inside\n```",
    "> ```\n> # quoted\n> ```",
    "> ```\n> left open",
    "- ```\n  # in a list\n  ```",
    "``` not `a` fence",
    "<!--\n# hidden\n```\n-->",
    "#hashtag",
    "```\n# never closed",
]


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(BLOCKS[:-1]), max_size=8), st.booleans())
def test_headings_are_those_that_markdown_it_finds(blocks, left_open):
    text = "\n\n".join([*blocks, BLOCKS[-1]] if left_open else blocks)
    expected = [token.map[0] + 1 for token in markdown.parse_blocks(text) if token.type == "heading_open"]
    assert [line_at(text, heading.start) for heading in markdown.headings(text)] == expected


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(["`", "```", "~~~", "<!--", "-->", "\n", "> ", "# ", "a", "[[", "]]"])).map("".join))
def test_blanking_keeps_positions_and_lines(text):
    assert list(map(len, markdown.blank_code(text).split("\n"))) == list(map(len, text.split("\n")))
    assert markdown.without_comments(text, keep_lines=True).count("\n") == text.count("\n")


@pytest.mark.parametrize(
    ("text", "visible"),
    [
        ("a <!-- b --> c", "a  c"),
        ("a <!-- `b --> c`", "a  c`"),
        ("open with `<!--`\nand go on", "open with `<!--`\nand go on"),
        ("``a ` <!--`` b -->", "``a ` <!--`` b -->"),
        ("an arrow <!-- never closed\nmore", "an arrow <!-- never closed\nmore"),
        ("a\n<!-- never closed\nmore", "a\n"),
        ("- a ` b\n- <!-- c --> `", "- a ` b\n-  `"),
    ],
)
def test_comments_are_only_outside_code(text, visible):
    assert markdown.without_comments(text) == visible


def test_links_are_only_outside_code():
    text = "[[a#part|shown]] `[[b]]` [c](d.md) \\[[e]]\n```\n[[f]]\n```\n| [[g\\|h]] |"
    assert [link["page"] or link["target"] for link in markdown.links(text)] == ["a", "d.md", "g"]


def test_demoting_leaves_comments_in_fences():
    assert markdown.demote_headings("# A\n~~~\n# b\n~~~\n##### C", 2) == "### A\n~~~\n# b\n~~~\n###### C"


def test_a_filled_in_template_keeps_all_of_its_code():
    text = "## Deploy\n```sh\n# first\n# second\nmake\n```\nComments open with `<!--`.\nShip on Mondays."
    assert filled_in(f"## Empty\n<!-- say more -->\n{text}\n## Also empty\n") == text
