"""Keeping the other machine's side of a conflict as a draft, which the inbox shows and no agent is given."""

import posixpath

from agentmem_cli.backup.contents import blob_id
from agentmem_cli.team.trees import File
from agentmem_cli.workspace import assets, frontmatter, markdown
from agentmem_cli.workspace.change import Change
from agentmem_cli.workspace.dates import today
from agentmem_cli.workspace.text import slug

FOLDER = "notes/conflicts"


def keep(change: Change, path: str, theirs: bytes) -> None:
    """The draft's name comes from its content, so a run that is repeated makes no second one."""
    text = assets.decode(path, theirs)
    asset = assets.parse(path, text, change.workspace.owner)
    if asset.kind == "atom" and not asset.problem:
        name = assets.new_id("atom", path, blob_id(theirs))
        fields = {"id": name, "status": "draft", "conflicts": [asset.id], "supersedes": [asset.id], "approved": None}
        fields["doubt"] = f"another machine changed {asset.id} in another way"
        change.write(assets.atom_path(name, asset.text), frontmatter.set_fields(text, fields, path))
        return
    if File(theirs).is_binary:
        shown = f"It is kept as `{_copy(change, path, theirs)}`."
    else:
        shown = markdown.code_block(text.rstrip("\n"), "text")
    doubt = f"two machines changed the same part of {path}: move what you want into that file, then reject this"
    _draft(change, path, theirs, doubt, f"# The other machine's {path}\n\n{shown}")


def keep_displaced(change: Change, path: str, data: bytes) -> None:
    """For a file whose name is a folder's on the other machine. The folder keeps the name."""
    copy = _copy(change, path, data)
    doubt = f"{path} was a file on one machine and a folder on the other: the file is now {copy}"
    body = f"# The file {path}\n\nIt is kept as `{copy}`. Move it where you want it, then reject this."
    _draft(change, path, data, doubt, body)


def is_draft(path: str) -> bool:
    return posixpath.dirname(path) == FOLDER and path.endswith(".md")


def _copy(change: Change, path: str, data: bytes) -> str:
    """In a folder of its own, so that the file keeps its name."""
    copy = f"{FOLDER}/{blob_id(data)[:8]}/{posixpath.basename(path)}"
    change.write(copy, data)
    return copy


def _draft(change: Change, path: str, data: bytes, doubt: str, body: str) -> None:
    asset = assets.parse(path, assets.decode(path, data), change.workspace.owner)
    head = {"owner": asset.owner, "agent": asset.agent, "project": asset.project}
    head |= {"status": "draft", "date": today(), "doubt": doubt}
    note = frontmatter.compose({name: value for name, value in head.items() if value}, body)
    change.write(f"{FOLDER}/{blob_id(data)[:8]}-{slug(path.removesuffix('.md'))}.md", note)
