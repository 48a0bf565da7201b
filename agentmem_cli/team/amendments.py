"""Changing a file that the team has: only the lines that are meant, and one version on."""

import re
from collections.abc import Mapping

from agentmem_cli.team.trees import Edits, File, Tree, is_markdown
from agentmem_cli.workspace import assets, frontmatter, layout, versions
from agentmem_cli.workspace.text import Encoding, decode_text


def next_version(version: int | str) -> int | str:
    """`1.10` becomes `1.11`."""
    if isinstance(version, int):
        return version + 1
    raised = re.sub(r"\d{1,9}(?=\D*+$)", lambda number: str(int(number[0]) + 1), version[:100], count=1)
    return raised if raised != version else f"{version}.1"


def amended(
    tree: Tree, path: str, fields: Mapping[str, object], text: str | None = None, start: File | None = None
) -> Edits:
    """`start` is the file as someone edited it by hand. A skill's pages follow its owner and audience."""
    current, file = tree.assets[path], start or tree.files[path]
    encoding = Encoding.of(file.data)
    source = versions.with_fields(path, encoding.decode(file.data), fields)
    source = source if text is None else frontmatter.set_body(source, text)
    if decode_text(encoding.encode(source)) == tree.text(path):
        return {}
    if assets.parse(path, decode_text(encoding.encode(source)), "").version == current.version:
        source = versions.with_fields(path, source, {"version": next_version(current.version)})
    edits: Edits = {path: File(encoding.encode(source), tree.files[path].mode)}
    new = tree.edited(edits).asset(path)
    if new and new.audience != current.audience and layout.kind_of(path) == "skill":
        access = {"owner": new.owner, "visibility": new.visibility, "acl": new.acl or None}
        for page in tree.files_of(path).keys() - {path}:
            edits |= amended(tree, page, access) if is_markdown(page) and page in tree.assets else {}
    return edits
