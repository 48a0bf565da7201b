"""A list of facts, as people write one: a markdown list, or a fact on each line."""

import re
from textwrap import dedent
from typing import NamedTuple

from agentmem_cli.errors import UsageError
from agentmem_cli.workspace import frontmatter, limits, markdown
from agentmem_cli.workspace.text import decode_text, one_line, without_terminal_codes

_BULLET = re.compile(r"^[ \t]*+(?:[-*+•]|\d{1,9}[.)])(?:[ \t]++|$)(?:\[[ xX]\] )?")
_DOT = re.compile(r"^([ \t]*+)•(?=[ \t])", re.M)  # a bullet that markdown does not know
_COLONS = (":", "\N{FULLWIDTH COLON}")
_FULL_STOPS = (".", "!", "?", "。")
_EMPHASIS = re.compile(r"^(\*{1,3}|_{1,3})([^*_]++)\1(?=:?$)")
_LEAD_IN = re.compile(rf".*[{''.join(_COLONS)}][*_]*|\*\*[^*.]++\*\*")
_POINTS_ON = re.compile(r"(?i)\b(?:these|following|below)\b")
_FORBIDS = re.compile(
    r"(?i)n['\u2019]ts?\b|❌|🚫|\b(?:no|not|never|donts?|avoid\w*|forbid\w*|prohibit\w*|banned|disallow\w*|bad|wrong"
    r"|mistakes|pitfalls|anti-?patterns?|deprecated|obsolete|outdated|rejected|only|unless|if|when|before|after)\b"
)
_SAYS_NOTHING = re.compile(
    r"(?i)(?:(?:our|my|the|some|team|project|general|more|other|misc|rules|facts|notes|conventions|guidelines"
    r"|instructions|list)\b[ :]*+)++"
)


class _Part(NamedTuple):
    role: str  # item, heading, lead-in, prose, block (code or a table) or break
    text: str
    line: int  # counted from 0
    level: int = 0  # of a heading


class FactList(NamedTuple):
    items: list[str]
    passed_over: list[int]  # the first line of each heading, paragraph, table or code block that no item holds


def parse(data: bytes) -> FactList:
    """Comments and frontmatter are no facts. An item keeps what is nested in it, and what introduces it."""
    if len(data) > limits.LIST_BYTES:
        raise UsageError(f"a list can be at most {limits.LIST_BYTES // limits.KIB} KiB: split it")
    # Beside a bullet, a colour code or a no-break space would join two items.
    text = without_terminal_codes(decode_text(data)).replace("\N{NO-BREAK SPACE}", " ")
    if "\0" in text:
        raise UsageError("the list is not text, or it is UTF-16 with no byte order mark: save it as UTF-8")
    reading = frontmatter.read(text, "the list")
    body = markdown.without_comments(reading.body, keep_lines=True)
    facts = _with_labels(_parts(_DOT.sub(r"\1-", dedent(body))))
    if not 0 < len(facts.items) <= limits.LIST_ITEMS:
        raise UsageError(f"a list needs from 1 to {limits.LIST_ITEMS} items, and this one has {len(facts.items):,}")
    return FactList(facts.items, [reading.body_line + line for line in facts.passed_over])


def _parts(text: str) -> list[_Part]:
    lines, tokens = text.split("\n"), markdown.parse_blocks(text)
    has_list = any(token.type == "list_item_open" and token.level == 1 for token in tokens)
    parts = []
    for position, token in enumerate(tokens):
        if token.map is None:
            continue
        start, end = token.map
        if token.type == "list_item_open" and token.level == 1:
            parts += _list_item(lines[start:end], start)
        elif token.level or token.type in ("bullet_list_open", "ordered_list_open"):
            continue
        elif token.type == "heading_open":
            parts.append(_Part("heading", tokens[position + 1].content, start, int(token.tag[1])))
        elif token.type == "hr":
            parts.append(_Part("break", "", start))
        elif has_list:
            paragraph = one_line(" ".join(lines[start:end]))
            is_prose = token.type in ("paragraph_open", "blockquote_open")
            parts.append(_Part(_role_of(paragraph) if is_prose else "block", paragraph.lstrip("> "), start))
        else:
            parts += _plain_lines(lines[start:end], start)
    return [part for part in parts if part.text or part.role == "break"]


def _list_item(lines: list[str], start: int) -> list[_Part]:
    """Markdown takes a lead-in for the end of the item above it, unless a blank line is between them."""
    last = "\n".join(lines).rstrip().count("\n")
    if last and not lines[last][0].isspace() and _LEAD_IN.fullmatch(lines[last].strip()):
        return [_item(lines[:last], start), _Part("lead-in", lines[last].strip(), start + last)]
    return [_item(lines, start)]


def _plain_lines(lines: list[str], start: int) -> list[_Part]:
    """A lead-in with lines right under it holds as far as the next blank line."""
    parts = [_item([line], number) for number, line in enumerate(lines, start)]
    if parts[-1].role == "item" and any(part.role == "lead-in" for part in parts):
        parts.append(_Part("break", "", start))
    return parts


def _item(lines: list[str], start: int) -> _Part:
    first, rest = _BULLET.sub("", lines[0]).strip(), dedent("\n".join(lines[1:]))
    text = f"{first}\n{rest}".strip()
    introduces_others = "\n" not in text and text.rstrip("*_").endswith(_COLONS)
    return _Part("lead-in" if introduces_others else "item", text, start)


def _role_of(paragraph: str) -> str:
    """A finished sentence is no lead-in, unless it points to what follows."""
    is_finished = paragraph.rstrip("*_").endswith(_FULL_STOPS)
    return "prose" if is_finished and not _POINTS_ON.search(paragraph) else "lead-in"


def _with_labels(parts: list[_Part]) -> FactList:
    """Each item after the headings and lead-ins that it stands under."""
    items = []
    used = set()
    headings: list[_Part] = []
    lead_ins: list[_Part] = []
    title = _title(parts)
    for part in parts:
        if part.role == "item":
            labels = [label for label in (*headings, *lead_ins) if label != title]
            items.append(" ".join([*filter(None, map(_as_prefix, labels)), part.text]))
            used.update([part, *labels])
            continue
        # Prose may stand between a lead-in and its first item. Anything else ends the lead-in.
        if part.role not in ("lead-in", "prose") or used.intersection(lead_ins):
            lead_ins = []
        if part.role == "heading":
            headings = [*(heading for heading in headings if heading.level < part.level), part]
        elif part.role == "lead-in":
            lead_ins.append(part)
    return FactList(items, [part.line for part in parts if part not in used and _as_prefix(part)])


def _title(parts: list[_Part]) -> _Part | None:
    """The one top heading that opens the document, unless it changes what the items say."""
    top = [part for part in parts if part.level == 1]
    if len(top) != 1 or top[0] != parts[0]:
        return None
    title = top[0]
    return None if title.text.endswith(_COLONS) or _FORBIDS.search(title.text) else title


def _as_prefix(label: _Part) -> str:
    """Nothing for a label such as "Rules:", which would be true of any list."""
    text = _EMPHASIS.sub(r"\2", label.text).strip()
    if not text or _SAYS_NOTHING.fullmatch(text):
        return ""
    return text if text.endswith(_COLONS + _FULL_STOPS) else f"{text}:"
