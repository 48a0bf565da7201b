"""Bringing a page up to date around a person's edits. Of what was generated last time, only hashes are kept."""

from difflib import SequenceMatcher

from agentmem_cli.workspace.text import digest

CONFLICT = "> [!warning] The source has changed here since this was edited by hand. It now says:"
WIDTH = 8  # characters in a line's hash


def hashes(text: str) -> str:
    return "".join(digest(line.rstrip(), length=WIDTH) for line in _lines(text))


def merged(before: str, edited: str, generated: str) -> str:
    """`before` is the hashes of the text that both started from. Where both changed a place, both are kept."""
    base, ours, theirs = _split(before), _lines(edited), _lines(generated)
    our_hashes, their_hashes = _split(hashes(edited)), _split(hashes(generated))
    in_ours, in_theirs = _matches(base, our_hashes), _matches(base, their_hashes)
    fixed = [(line, in_ours[line], in_theirs[line]) for line in sorted(in_ours.keys() & in_theirs.keys())]
    result: list[str] = []
    at_base = at_ours = at_theirs = 0
    for line, our_line, their_line in [*fixed, (len(base), len(ours), len(theirs))]:
        old, hand, source = base[at_base:line], our_hashes[at_ours:our_line], their_hashes[at_theirs:their_line]
        by_hand, by_source = ours[at_ours:our_line], theirs[at_theirs:their_line]
        if source in (old, hand):
            result += by_hand
        elif hand[: len(old)] == old:  # untouched, or only added to
            result += by_source + by_hand[len(old) :]
        elif old and hand[-len(old) :] == old:
            result += by_hand[: -len(old)] + by_source
        elif len(old) == len(hand) == len(source) and all(
            was in pair for was, *pair in zip(old, hand, source, strict=True)
        ):
            result += [by_source[n] if hand[n] == was else by_hand[n] for n, was in enumerate(old)]
        elif hand or source:
            result += [*by_hand, "", CONFLICT, *(f"> {text}".rstrip() for text in by_source or ["(nothing)"]), ""]
        result += ours[our_line : our_line + 1]
        at_base, at_ours, at_theirs = line + 1, our_line + 1, their_line + 1
    return "\n".join(result)


def _lines(text: str) -> list[str]:
    return text.strip().split("\n")


def _split(joined: str) -> list[str]:
    return [joined[start : start + WIDTH] for start in range(0, len(joined), WIDTH)]


def _matches(base: list[str], other: list[str]) -> dict[int, int]:
    blocks = SequenceMatcher(None, base, other, autojunk=len(base) > 1000).get_matching_blocks()
    return {block.a + step: block.b + step for block in blocks for step in range(block.size)}
