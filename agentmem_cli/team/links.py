"""The links from one file of a tree to another."""

import posixpath
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple
from urllib.parse import unquote

from agentmem_cli.team.hidden_text import blank_code
from agentmem_cli.team.trees import Tree
from agentmem_cli.workspace import markdown
from agentmem_cli.workspace.text import slug


class Link(NamedTuple):
    start: int
    end: int
    label: str
    page: str = ""  # The name in `[[name]]`.
    path: str = ""  # The target of `[label](target)`, from the top of the repository.


Resolver = Callable[[Link], bool]  # Tells whether a link leads to something.


def links_in(text: str, path: str) -> Iterator[Link]:
    """`path` is the file that holds the text."""
    if "](" not in text and "[[" not in text:
        return
    for found in markdown.links(blank_code(text)):
        page, target = (found["page"] or "").strip(), (found["target"] or "").strip("<>")
        is_file = target.startswith("file:") or not (target.startswith("#") or markdown.is_external(target))
        if page:
            yield Link(*found.span(), found["shown"] or page, page=page)
        elif target and is_file:
            file = posixpath.join(posixpath.dirname(path), unquote(re.split("[#?]", target)[0]))
            label = text[found.start("label") : found.end("label")]
            yield Link(*found.span(), label, path=posixpath.normpath(file).lstrip("/"))


def resolver(tree: Tree) -> Resolver:
    paths = {*tree.files, *map(posixpath.dirname, tree.files)}
    names = [posixpath.basename(path) for path in tree.files]
    for path, asset in tree.assets.items():
        names += [asset.id, asset.name, path.rpartition(".")[0]]
    pages = {slug(name, 200) for name in names}
    return lambda link: slug(link.page, 200) in pages if link.page else link.path in paths


def without_dead_links(text: str, path: str, resolves: Resolver) -> str:
    """Each link that leads nowhere is replaced by its label."""
    for link in reversed(list(links_in(text, path))):
        if not resolves(link):
            text = text[: link.start] + link.label + text[link.end :]
    return text
