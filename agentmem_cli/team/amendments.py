"""Changing a file that the team has. Only the lines asked for change, and its version goes up by one."""

import re
from collections.abc import Mapping

from agentmem_cli.team.trees import Edits, File, Tree
from agentmem_cli.workspace import assets, frontmatter, layout, versions
from agentmem_cli.workspace.text import Encoding, decode_text


def next_version(version: int | str) -> int | str:
    """`1.10` becomes `1.11`."""
    if isinstance(version, int):
        return version + 1
    raised = re.sub(r"\d{1,9}(?=\D*+$)", lambda number: str(int(number[0]) + 1), version[:100], count=1)
    return raised if raised != version else f"{version}.1"


def amend(
    tree: Tree, path: str, fields: Mapping[str, object], text: str | None = None, hand_edit: File | None = None
) -> Edits:
    """Set fields, and the body if `text` is given, starting from `hand_edit` if there is one."""
    old, file = tree.assets[path], hand_edit or tree.files[path]
    encoding = Encoding.of(file.data)
    source = versions.with_fields(path, encoding.decode(file.data), fields)
    if text is not None:
        source = frontmatter.set_body(source, text)
    as_read_back = decode_text(encoding.encode(source))
    if as_read_back == tree.text(path):
        return {}
    if assets.parse(path, as_read_back, "").version == old.version:
        source = versions.with_fields(path, source, {"version": next_version(old.version)})
    edits: Edits = {path: File(encoding.encode(source), tree.files[path].mode)}
    new = tree.edited(edits).asset(path)
    if new and new.audience != old.audience and layout.kind_of(path) == "skill":
        # A skill's other pages are recalled by themselves, so they need the same owner and audience.
        access = {"owner": new.owner, "visibility": new.visibility, "acl": new.acl or None}
        for page in tree.files_of(path):
            if page != path and page in tree.assets:
                edits |= amend(tree, page, access)
    return edits
