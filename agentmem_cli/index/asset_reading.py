"""A file as the catalog holds it: within the size limit, and without forgotten lines or merge markers."""

import logging
import re
from dataclasses import replace
from pathlib import Path

from agentmem_cli.capture import derived_details
from agentmem_cli.workspace import assets, frontmatter, layout, ledger, limits, merged
from agentmem_cli.workspace.assets import Asset
from agentmem_cli.workspace.marked_blocks import GENERATED
from agentmem_cli.workspace.root import Workspace
from agentmem_cli.workspace.standing import VOUCHING_FIELDS, WRITTEN_BY
from agentmem_cli.workspace.text import decode_text, unix_lines
from agentmem_cli.workspace.yamltext import lower_keys

log = logging.getLogger("agentmem")

_INHERITED = ("owner", "agent", "project", "status", "visibility", "acl", "sealed")  # by the pages of a skill
_DESCRIBING = ("title", "name", "description", "aliases")


def read_asset(workspace: Workspace, path: str, forgotten: set[str]) -> Asset:
    limit = limits.SESSION_BYTES if layout.kind_of(path) == "session" else limits.FILE_BYTES
    try:
        if (workspace.root / path).stat().st_size <= limit:
            asset = assets.parse(path, assets.decode(path, merged.read(workspace.root, path)), workspace.owner)
            if (skill := layout.skill_of(path)) and (workspace.root / skill).is_file():
                asset = _as_page_of(read_asset(workspace, skill, set()), asset)
            asset = _without_markers(_without_forgotten(asset, forgotten))
            return derived_details.with_details(asset) if asset.kind == "session" else asset
        reason = f"larger than {limit // limits.MIB} MiB: split it, or list it in .agentmemignore"
    except OSError as error:
        reason = f"cannot be read: {error.strerror}"
    return replace(assets.parse(path, "", workspace.owner), problem=f"{path}:1: {reason}", sealed=True)


def read_document(workspace: Workspace, path: str, project: str) -> Asset:
    """A project's own file, by its full path. It may be anyone's, so its frontmatter decides nothing about access."""
    file = Path(path)
    try:
        is_readable = not file.is_symlink() and file.stat().st_size <= limits.FILE_BYTES
        text = unix_lines(decode_text(file.read_bytes())) if is_readable else ""
    except OSError as error:
        log.warning("%s is not searched: %s", path, error.strerror)
        text = ""
    reading = frontmatter.read(GENERATED.sub(lambda block: "\n" * block[0].count("\n"), text), path)
    fields = {name: value for name, value in lower_keys(reading.fields).items() if name in _DESCRIBING}
    title = str(fields.get("title") or assets.first_heading(reading.body))
    document = Asset(path, path, "document", workspace.owner, reading.body, title=title, project=project)
    return replace(document, fields=fields, line=reading.body_line)


def _as_page_of(skill: Asset, page: Asset) -> Asset:
    """A page has its skill's access, unless it has frontmatter. An agent's has no say, or it could pass for a rule."""
    if WRITTEN_BY in skill.fields and not skill.team:
        vouching = {name: skill.fields[name] for name in VOUCHING_FIELDS if name in skill.fields}
        bare = assets.parse(page.path, "", skill.owner)
        page = replace(bare, text=page.text, title=page.title, line=page.line, fields=vouching)
    elif page.fields:
        return page
    return replace(page, **{name: getattr(skill, name) for name in _INHERITED})


def _without_forgotten(asset: Asset, forgotten: set[str]) -> Asset:
    if not forgotten or asset.kind == "atom" or asset.team:
        return asset
    text = ledger.masked(asset.text, forgotten)
    is_title_forgotten = asset.title in asset.text and asset.title not in text
    return replace(asset, text=text, title="" if is_title_forgotten else asset.title)


def _without_markers(asset: Asset) -> Asset:
    """Both sides of an unfinished merge are recalled, with a horizontal rule in place of each marker."""
    start = ("\n" + asset.text).find("\n<<<<<<< ")
    if start < 0 or asset.kind == "session":
        return asset
    line = asset.line + asset.text.count("\n", 0, start)
    problem = asset.problem or f"{asset.path}:{line}: a merge is unfinished here: keep one side"
    return replace(asset, text=re.sub(r"(?m)^(?:[<>|]{7} .*+|={7})$", "***", asset.text), problem=problem)
