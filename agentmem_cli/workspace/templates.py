"""The files that new assets start from. A workspace's own `templates/NAME.md` wins over ours."""

import re
from pathlib import Path

from agentmem_cli.workspace import layout
from agentmem_cli.workspace.text import decode_text

_PLACEHOLDER = re.compile(r"\{\{ ?(\w+) ?\}\}")
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.S)


def shipped(name: str) -> Path:
    """`templates` or `examples`: inside the package once installed, beside it in a checkout."""
    package = Path(__file__).resolve().parents[1]
    return package / "data" / name if (package / "data" / name).is_dir() else package.parent / name


def render(root: Path, template: str, **values: str) -> str:
    """Fill in `{{name}}`. A line whose placeholders are all empty is left out."""
    own = layout.inside(root, f"{layout.TEMPLATES}/{template}.md")
    source = decode_text((own if own.is_file() else shipped("templates") / f"{template}.md").read_bytes())
    return "".join(
        _PLACEHOLDER.sub(lambda found: values.get(found[1], ""), line)
        for line in source.splitlines(keepends=True)
        if not (names := _PLACEHOLDER.findall(line)) or any(values.get(name) for name in names)
    )


def filled_in(text: str) -> str:
    """What a person or agent has written: no comments, and no headings with nothing under them."""
    kept: list[str] = []
    headings: list[str] = []
    for block in re.split(r"(?m)^(#{1,6} .*)$", _COMMENT.sub("", text)):
        if re.fullmatch(r"#{1,6} .*", block):
            depth = block.index(" ")
            headings = [*(heading for heading in headings if heading.index(" ") < depth), block]
        elif block.strip():
            kept += [*headings, block.strip("\n")]
            headings = []
    return "\n".join(kept)
