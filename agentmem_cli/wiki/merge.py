"""Bringing a page up to date around a person's edits. Of what was generated last time, only hashes are kept."""

from difflib import SequenceMatcher

from agentmem_cli.workspace.text import digest

CONFLICT = "> [!warning] The source has changed here since this was edited by hand. It now says:"
HASH_LENGTH = 8


def hashes(text: str) -> str:
    return "".join(_hash_each(_lines(text)))


def merged(old_hashes: str, edited: str, generated: str) -> str:
    """A three-way merge. `old_hashes` stands for the text that the hand-edited and the generated one started from."""
    old, hand, source = _split(old_hashes), _lines(edited), _lines(generated)
    in_hand, in_source = _matches(old, _hash_each(hand)), _matches(old, _hash_each(source))
    # The lines that neither side changed divide the text into stretches, and each stretch is merged by itself.
    unchanged = [(line, in_hand[line], in_source[line]) for line in sorted(in_hand.keys() & in_source.keys())]
    result: list[str] = []
    old_start = hand_start = source_start = 0
    for old_end, hand_end, source_end in [*unchanged, (len(old), len(hand), len(source))]:
        result += _merge_stretch(old[old_start:old_end], hand[hand_start:hand_end], source[source_start:source_end])
        result += hand[hand_end : hand_end + 1]
        old_start, hand_start, source_start = old_end + 1, hand_end + 1, source_end + 1
    return "\n".join(result)


def _merge_stretch(old: list[str], hand_lines: list[str], source_lines: list[str]) -> list[str]:
    hand, source = _hash_each(hand_lines), _hash_each(source_lines)
    if source in (old, hand):  # the source has nothing new
        return hand_lines
    if hand[: len(old)] == old:  # the person changed nothing, or added lines after it
        return source_lines + hand_lines[len(old) :]
    if old and hand[-len(old) :] == old:  # the person added lines before it
        return hand_lines[: -len(old)] + source_lines
    if len(old) == len(hand) == len(source) and all(was in (hand[n], source[n]) for n, was in enumerate(old)):
        return [source_lines[n] if hand[n] == was else hand_lines[n] for n, was in enumerate(old)]  # different lines
    return [*hand_lines, "", CONFLICT, *(f"> {line}".rstrip() for line in source_lines or ["(nothing)"]), ""]


def _hash_each(lines: list[str]) -> list[str]:
    return [digest(line.rstrip(), length=HASH_LENGTH) for line in lines]


def _lines(text: str) -> list[str]:
    return text.strip().split("\n")


def _split(joined: str) -> list[str]:
    return [joined[start : start + HASH_LENGTH] for start in range(0, len(joined), HASH_LENGTH)]


def _matches(base: list[str], other: list[str]) -> dict[int, int]:
    blocks = SequenceMatcher(None, base, other, autojunk=len(base) > 1000).get_matching_blocks()
    return {block.a + step: block.b + step for block in blocks for step in range(block.size)}
