from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agentmem_cli.index import chunks
from agentmem_cli.index.chunks import LONGEST, LONGEST_FENCE, split

FRAGMENTS = ["# Title", "## Part", "", "", "Some words.", "- item", "  - inner", "1. step", "```", "~~~sh", "> quote"]
FRAGMENTS += ["    code", "<div>", "| a | b |", "[ref]: x", "word " * 300, "部" * 2000, "a\x0cb\u2028c", "-", "==="]


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(st.lists(st.sampled_from(FRAGMENTS), max_size=25), st.sampled_from([0, chunks.MOST_LINES]))
def test_pieces_are_verbatim_bounded_and_lose_nothing(lines, most_lines):
    with patch.object(chunks, "MOST_LINES", most_lines):
        pieces = list(split("\n".join(lines)))
    for piece in pieces:
        assert piece.text in "\n".join(lines[piece.first : piece.last + 1])
        assert len(piece.text) <= LONGEST_FENCE
    for number, line in enumerate(lines):
        kept = "".join(piece.text for piece in pieces if piece.first <= number <= piece.last)
        assert line.startswith("#") or "".join(line.split()) in "".join(kept.split())


def test_a_fence_stays_whole_with_its_comments_and_its_introduction():
    fence = "Run this:\n\n```sh\n" + "# a comment\nmake step\n\n" * 80 + "```"
    pieces = list(split(f"# Deploy\n\n## Steps\n\n{fence}\n\n## Check\n\nDone."))
    assert [piece.text for piece in pieces] == [f"## Steps\n\n{fence}", "## Check\n\nDone."]
    assert pieces[0].headings == ("Deploy", "Steps")


def test_a_very_long_line_is_cut_at_sentences():
    pieces = list(split("This is one sentence of many. " * 300))
    assert all(len(piece.text) <= LONGEST and piece.text.endswith("many.") for piece in pieces)


@pytest.mark.parametrize(
    "unit", ["# h\n", "## h\nx\n", "# a\n## b\n", "- x\n", "> > x\n\n", "```\nx\n```\n", "x\n***\n"]
)
def test_a_huge_text_of_tiny_blocks_gives_few_pieces_and_is_not_parsed(unit):
    text = unit * chunks.MOST_LINES + "\n# Last\nThe end."
    with patch.object(chunks.markdown, "parse_blocks", side_effect=AssertionError):
        pieces = list(split(text))
    assert len(pieces) <= len(text) / chunks.SHORTEST_IN_HUGE + 1
    assert pieces[-1].text.endswith("The end.")
    assert pieces[-1].headings == ("Last",)
