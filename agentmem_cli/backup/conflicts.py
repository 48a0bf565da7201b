"""Keeping the other machine's side of a conflict as a draft, which the inbox shows and no agent is given."""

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
    stem = f"{FOLDER}/{blob_id(theirs)[:8]}"
    if File(theirs).is_binary:
        copy = f"{stem}-{path.rpartition('/')[2]}"
        change.write(copy, theirs)
        shown = f"It is kept as `{copy}`."
    else:
        shown = markdown.code_block(text.rstrip("\n"), "text")
    doubt = f"two machines changed the same part of {path}: move what you want into that file, then reject this"
    head = {"owner": asset.owner, "agent": asset.agent, "project": asset.project}
    head |= {"status": "draft", "date": today(), "doubt": doubt}
    body = f"# The other machine's {path}\n\n{shown}"
    note = frontmatter.compose({name: value for name, value in head.items() if value}, body)
    change.write(f"{stem}-{slug(path.removesuffix('.md'))}.md", note)
