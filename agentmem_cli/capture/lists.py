"""A list of facts, as people write one: a markdown list, or a fact on each line."""

import re
from textwrap import dedent
from typing import NamedTuple

from agentmem_cli.errors import UsageError
from agentmem_cli.workspace import frontmatter, limits, markdown
from agentmem_cli.workspace.text import decode_text, without_terminal_codes

_BULLET = re.compile(r"^[ \t]*+(?:[-*+•]|\d{1,9}[.)])(?:[ \t]++|$)(?:\[[ xX]\] )?")


class FactList(NamedTuple):
    items: list[str]
    passed_over: list[int]  # the first line of each paragraph, table or code block that stands outside the list


def parse(data: bytes) -> FactList:
    """Headings, comments and frontmatter are no facts. What is nested in an item stays with it."""
    if len(data) > limits.LIST_BYTES:
        raise UsageError(f"a list can be at most {limits.LIST_BYTES // limits.KIB} KiB: split it")
    # Beside a bullet, a colour code or a no-break space would join two items.
    text = without_terminal_codes(decode_text(data)).replace("\N{NO-BREAK SPACE}", " ")
    if "\0" in text:
        raise UsageError("the list is not text, or it is UTF-16 with no byte order mark: save it as UTF-8")
    reading = frontmatter.read(text, "the list")
    body = markdown.without_comments(reading.body, keep_lines=True)
    lines = dedent(body).split("\n")
    items, others = [], []
    for token in markdown.parse_blocks("\n".join(lines)):
        if token.map is None:
            continue
        if token.type == "list_item_open" and token.level == 1:
            items.append(_item(lines[slice(*token.map)]))
        elif token.level == 0 and token.type not in ("heading_open", "hr", "bullet_list_open", "ordered_list_open"):
            others.append(range(*token.map))
    if not items:
        items = [_item([lines[number]]) for block in others for number in block]
        others = []
    items = list(filter(None, items))
    if not 0 < len(items) <= limits.LIST_ITEMS:
        raise UsageError(f"a list needs from 1 to {limits.LIST_ITEMS} items, and this one has {len(items):,}")
    return FactList(items, [reading.body_line + block.start for block in others])


def _item(lines: list[str]) -> str:
    first, rest = _BULLET.sub("", lines[0]).strip(), dedent("\n".join(lines[1:]))
    return f"{first}\n{rest}".strip()
