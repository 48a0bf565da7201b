"""The marked block that distilling keeps in a file which a person may write in too."""

import re
from collections.abc import Sequence

from agentmem_cli.workspace.assets import Asset
from agentmem_cli.workspace.text import count_tokens, line_end_of, one_line

START = "<!-- agentmem:begin (rebuilt from the atoms: change those, or write outside this block) -->"
END = "<!-- agentmem:end -->"

_MARK = re.compile(r"^<!-- agentmem:(begin|end)\b[^\r\n]*+", re.M)


def render(atoms: Sequence[tuple[str, Asset]], sections: Sequence[str], budget: int, more: int = 0) -> str:
    """As many atoms as fit the budget, each under its section, or "". `more` counts atoms beyond those given."""
    chosen: dict[str, list[Asset]] = {section: [] for section in sections}
    left = budget - count_tokens(f"{START}\n{_more(len(atoms) + more)}\n\n{END}")
    for section, atom in atoms:
        cost = count_tokens(("" if chosen[section] else f"## {section}\n\n") + _bullet(atom) + "\n")
        if cost <= left:
            chosen[section].append(atom)
            left -= cost
    paragraphs = [
        "\n".join([f"## {section}", *map(_bullet, sorted(held, key=lambda atom: (atom.date, atom.id)))])
        for section, held in chosen.items()
        if held
    ]
    if not paragraphs:
        return ""
    if missing := len(atoms) + more - sum(map(len, chosen.values())):
        paragraphs.append(_more(missing))
    return "\n".join([START, "\n\n".join(paragraphs), END])


def _bullet(atom: Asset) -> str:
    return f"- {one_line(atom.text).replace('<!--', '&lt;!--')} [[{atom.id}]]"


def _more(count: int) -> str:
    return f"{count} more did not fit: search finds them."


def replaced(text: str, block: str) -> str | None:
    """The text with this block in place of the old one, or after all else. None if the marks are damaged."""
    newline, marks = line_end_of(text), list(_MARK.finditer(text))
    block = block.replace("\n", newline)
    if not marks:
        gap = "" if not text else newline if text.endswith(("\n", "\r")) else newline * 2
        return text + gap + block + newline if block else text
    if [mark[1] for mark in marks] != ["begin", "end"]:
        return None
    before, after = text[: marks[0].start()], text[marks[1].end() :]
    if block:
        return before + block + after
    return before.removesuffix(newline) if before.endswith(newline * 2) and after == newline else before + after


def block_in(text: str) -> str:
    """The block with its marks, or ""."""
    marks = list(_MARK.finditer(text))
    return text[marks[0].start() : marks[1].end()] if [mark[1] for mark in marks] == ["begin", "end"] else ""


def is_bare(asset: Asset) -> bool:
    """Whether it holds only its title and the block."""
    return bool(re.fullmatch(r"\s*+(?:# [^\n]*+)?\s*+", replaced(asset.text, "") or "x"))
