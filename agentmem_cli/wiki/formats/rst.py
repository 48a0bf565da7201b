"""reStructuredText by way of HTML. Sphinx's roles and directives, which docutils lacks, get a plain rendering."""

import re
from dataclasses import replace
from typing import Any, ClassVar

from agentmem_cli.errors import needs_extra
from agentmem_cli.wiki.formats import Document
from agentmem_cli.wiki.formats.html import from_html

with needs_extra("documents"):
    from docutils import core, nodes, utils
    from docutils.parsers.rst import Directive, directives, roles

_SETTINGS = {
    # A document must not pull in other files, nor a docutils.conf change how it is read.
    "file_insertion_enabled": False,
    "raw_enabled": False,
    "_disable_config": True,
    "embed_stylesheet": False,
    "report_level": 5,
    "halt_level": 5,
    "doctitle_xform": False,
    "initial_header_level": 1,
    "toc_backlinks": False,
    "strip_comments": True,
    "syntax_highlight": "none",
    "output_encoding": "unicode",
}
_KEPT_DIRECTIVES = ("table", "list-table", "csv-table", "image", "figure", "replace", "unicode", "rubric", "math")
_CODE_DIRECTIVES = ("code", "code-block", "sourcecode", "console", "doctest", "parsed-literal", "testcode")
_DROPPED_DIRECTIVES = (
    "module",
    "currentmodule",
    "highlight",
    "index",
    "contents",
    "meta",
    "raw",
    "role",
    "default-role",
)
_BOX_TITLES = {"versionadded": "New in", "versionchanged": "Changed in", "deprecated": "Deprecated since"}
_BOX_TITLES |= {name: name.title() for name in ("note", "warning", "tip", "hint", "important", "caution", "danger")}
_BOX_TITLES |= {"seealso": "See also", "admonition": "", "topic": "", "sidebar": ""}
# A directive such as `.. setting:: DEBUG` only labels the heading after it. Kept, it would end the previous page.
_LABEL_OF_HEADING = re.compile(r"^\*[\w-]++\* `[^`\n]++`\n\n(?=#++ `)", re.M)
_OPTION = re.compile(r":[\w-]++:(?: |$)")


def from_rst(text: str) -> Document:
    for name in set(re.findall(r":([\w:+-]{1,40}):`", text)):
        roles.register_local_role(name.lower(), _role)
    for name in set(re.findall(r"\.\. ([\w:-]{1,40}?) ?::", text)).difference(_KEPT_DIRECTIVES):
        directives.register_directive(name.lower(), _AnyDirective)
    document = from_html(core.publish_parts(text, writer="html5", settings_overrides=_SETTINGS)["body"])
    return replace(document, markdown=_LABEL_OF_HEADING.sub("", document.markdown))


def _role(name: str, raw: str, text: str, *_: Any, **__: Any) -> tuple[list[Any], list[Any]]:
    label, target = _label_and_target(utils.unescape(text))
    name = name.lower().rpartition(":")[2]
    if name in ("doc", "ref"):
        address = target if name == "doc" else "#" + nodes.make_id(target)
        return [nodes.reference(raw, label or address.removeprefix("#"), refuri=address)], []
    if name in ("pep", "rfc", "cve", "ticket"):
        return [nodes.Text(label or f"{name.upper()} {target}")], []
    if name in ("term", "abbr", "guilabel", "menuselection", "dfn") or " " in label:
        return [nodes.Text(label or target)], []
    short = target.rpartition(".")[2] if target.startswith("~") else target
    return [nodes.literal(raw, label or short.lstrip("!~"))], []


def _label_and_target(text: str) -> tuple[str, str]:
    label, bracket, target = text.rpartition("<")
    return (" ".join(label.split()), target[:-1]) if bracket and label and text.endswith(">") else ("", text)


class _AnyDirective(Directive):  # type: ignore[misc]
    has_content: ClassVar[bool] = True  # with no arguments declared, the first line is content too

    def run(self) -> list[Any]:
        name = self.name.lower().rpartition(":")[2]
        argument = self.block_text.partition("\n")[0].partition("::")[2].strip()
        content = self.content[1:] if argument else self.content[:]
        while content and _OPTION.match(content[0]):
            content = content[1:]
        if name in _DROPPED_DIRECTIVES:
            return []
        if name in _CODE_DIRECTIVES:
            classes = [f"highlight-{argument}"] if argument else []
            return [nodes.literal_block("", "\n".join(content).strip("\n"), classes=classes)]
        if name == "toctree":
            entries = [_label_and_target(line.strip()) for line in content if line.strip()]
            links = [nodes.reference("", label or target, refuri=target) for label, target in entries]
            return [nodes.bullet_list("", *(nodes.list_item("", nodes.paragraph("", "", link)) for link in links))]
        if name in _BOX_TITLES:
            box = nodes.block_quote()
            if name.startswith(("version", "deprecated", "admonition", "topic", "sidebar")):
                title = f"{_BOX_TITLES[name]} {argument}".strip()
            else:
                title, content = _BOX_TITLES[name], self.content
            box += nodes.paragraph("", "", nodes.strong("", "", *self.state.inline_text(title, self.lineno)[0]))
        else:  # most describe an object, such as `.. function:: sign(value)`
            box = nodes.container()
            if argument:
                box += nodes.paragraph("", "", nodes.emphasis("", name), nodes.Text(" "), nodes.literal("", argument))
        self.state.nested_parse(content, self.content_offset, box)
        return [box]
