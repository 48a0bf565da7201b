"""The files that new assets start from. A workspace's own `templates/NAME.md` wins over ours."""

import re
from pathlib import Path

from agentmem_cli.workspace import layout, markdown
from agentmem_cli.workspace.user import read_settings

_PLACEHOLDER = re.compile(r"\{\{ ?(\w+) ?\}\}")


def shipped(name: str) -> Path:
    """`templates` or `examples`: inside the package once installed, beside it in a checkout."""
    package = Path(__file__).resolve().parents[1]
    installed = package / "data" / name
    return installed if installed.is_dir() else package.parent / name


def render(root: Path, template: str, **values: str) -> str:
    """Fill in `{{name}}`. A line whose placeholders are all empty is left out."""
    own = layout.inside(root, f"{layout.TEMPLATES}/{template}.md")
    ours = shipped("templates") / f"{template}.md"
    source = read_settings(own) if own.is_file() else ours.read_text(encoding="utf-8")
    lines = []
    for line in source.splitlines(keepends=True):
        names = _PLACEHOLDER.findall(line)
        if not names or any(values.get(name) for name in names):
            lines.append(_PLACEHOLDER.sub(lambda found: values.get(found[1], ""), line))
    return "".join(lines)


def filled_in(text: str) -> str:
    """What a person or agent has written: no comments, and no headings with nothing under them."""
    text = markdown.without_comments(text)
    headings = list(markdown.headings(text))
    ends = [heading.start for heading in headings] + [len(text)]
    kept = [text[: ends[0]]]
    waiting: list[markdown.Heading] = []  # headings that have nothing under them so far
    for heading, end in zip(headings, ends[1:], strict=True):
        waiting = [outer for outer in waiting if outer.level < heading.level] + [heading]
        if text[heading.end : end].strip():
            kept += [text[shown.start : shown.end] for shown in waiting]
            kept.append(text[heading.end : end])
            waiting = []
    return "\n".join(block.strip("\n") for block in kept if block.strip())
