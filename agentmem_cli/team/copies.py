"""The team's copy of a personal asset. It is built anew from a list of fields, so whatever is not named stays home."""

import json
import os
import posixpath
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from agentmem_cli.errors import AgentmemError
from agentmem_cli.index.view import View
from agentmem_cli.team import markup
from agentmem_cli.team.trees import File, Tree, inner, is_markdown
from agentmem_cli.team.validation import PERSONAL_KINDS
from agentmem_cli.workspace import assets, frontmatter, layout, selectors, versions
from agentmem_cli.workspace.assets import Asset
from agentmem_cli.workspace.redaction import without_private
from agentmem_cli.workspace.text import decode_text, digest, one_line, slug
from agentmem_cli.workspace.yamltext import as_list

LONGEST_EVIDENCE = 280
SKILL_FIELDS = ("name", "description", "license", "compatibility", "allowed-tools")  # these stand outside `metadata`
_COMMON_FIELDS = ("type", "title", "summary", "aliases", "project", "status", "expires", "pinned", "tags", "evidence")
_FIELDS_OF_SOME = ("equip", "budget", "repository", "folder", "retired", "retired_because", "last_tested")
CLAIM_FIELDS = (*SKILL_FIELDS, *_COMMON_FIELDS, *_FIELDS_OF_SOME, "sources", "source_hashes")
_REWRITTEN = ("id", "kind", "owner", "version", "visibility", "acl", "date", "supersedes", "shared", "metadata")
_SESSION_PATH = re.compile(rf"[\w.~/-]{{0,200}}?{layout.FOLDERS['session']}/[\w/.#-]*\w")


@dataclass(frozen=True)
class Claim:
    """What an asset says, apart from whose it is and who reads it."""

    fields: dict[str, object]
    text: str
    attachments: dict[str, File]  # a skill's other files, by their path in its folder

    @property
    def digest(self) -> str:
        fields = {name: versions.skill_value(value) for name, value in self.fields.items() if value}
        files = [f"{name} {file.data.hex()}" for name, file in sorted(self.attachments.items())]
        return digest(json.dumps(fields, sort_keys=True), self.text.strip(), *files)


def why_not(asset: Asset) -> str:
    """Why this cannot be shared, or ""."""
    if asset.kind in PERSONAL_KINDS:
        return f"a {asset.kind} stays home: share the atoms and procedures that came from it"
    if asset.kind == "scenario":
        return "a scenario is made from private atoms: share those"
    if (asset.kind, asset.type) == ("wiki", "index"):
        return "the wiki's index tells of every page that you have: share the pages"
    if is_local(str(asset.fields.get("repository", ""))):
        return "its code has no remote, so a teammate could not find it"
    if asset.status == "draft":
        return f"it is a draft: `agentmem approve {asset.id}` first"
    return asset.problem


def shared_id(asset: Asset) -> str:
    """An id that came from the file's path would tell of the folders at home, and could clash."""
    return asset.id if asset.fields.get("id") else assets.new_id(asset.kind, asset.owner, asset.path)


def path_for(asset: Asset, tree: Tree, is_limited: bool) -> str:
    asset_id = shared_id(asset)
    if existing := tree.paths.get(asset_id):
        return existing
    if asset.kind == "atom":  # not its name at home, which holds the words that it had at first
        words = "" if is_limited else public_text(asset.text)
        return assets.atom_path(slug(asset_id), words)
    if asset.kind in ("skill", "loadout"):
        path = layout.path_for(asset.kind, asset.name)
        if path in tree.files:
            raise AgentmemError(f"{tree.team} has another {asset.kind} called {asset.name}: rename yours")
        return path
    stem = f"{layout.FOLDERS.get(asset.kind, 'notes')}/{slug(asset.name, 200) or asset.kind}"
    return f"{stem}-{slug(asset_id)}.md" if f"{stem}.md" in tree.files else f"{stem}.md"


def public_text(text: str) -> str:
    return _SESSION_PATH.sub("a private session", markup.without_comments(without_private(text)))


def claim_of(view: View, asset: Asset, path: str, after: Tree, resolves: Callable[[markup.Link], bool]) -> Claim:
    """`after` has a file for everything that is shared along with this."""
    fields = {name: _public(asset.fields[name]) for name in CLAIM_FIELDS if name in asset.fields}
    fields |= {"status": str(asset.fields.get("status") or asset.status), "type": asset.type}
    fields["evidence"] = one_line(public_text(asset.evidence), LONGEST_EVIDENCE)
    if is_local(asset.project):
        del fields["project"]
    if not _cites_documents(asset):
        fields |= {"sources": None, "source_hashes": None}
    if asset.kind == "loadout":
        fields["equip"] = list(dict.fromkeys(_equipment(view, asset, after)))
    text = markup.unlinked(public_text(asset.text), path, resolves)
    others = attachments(view.workspace.root, asset)
    for name in filter(is_markdown, others):
        page = markup.unlinked(decode_text(others[name].data), f"{posixpath.dirname(path)}/{name}", resolves)
        others[name] = replace(others[name], data=page.encode())
    return Claim(fields, text, others)


def claim_in(tree: Tree, asset: Asset) -> Claim:
    folder = posixpath.dirname(inner(asset)) + "/"
    others = {
        path.removeprefix(folder): file for path, file in tree.files_of(inner(asset)).items() if path != inner(asset)
    }
    fields = {name: asset.fields[name] for name in CLAIM_FIELDS if name in asset.fields}
    return Claim(fields, asset.text, {name: _attachment(name, file) for name, file in others.items()})


def _cites_documents(asset: Asset) -> bool:
    """A built wiki page names the documents that it was made from. Any other source is a private file."""
    is_private = any(source.startswith(("memory/", "~", "..")) or is_local(source) for source in asset.sources)
    return asset.kind == "wiki" and bool(asset.fields.get("source_hashes")) and not is_private


def _public(value: object) -> object:
    if isinstance(value, list):
        return [str(_public(item)) for item in value]
    return public_text(value) if isinstance(value, str) else value if isinstance(value, int) else None


def is_local(project: str) -> bool:
    """A project with no remote is known by its folder, which means nothing on another machine."""
    return project.startswith("/") or project[1:3] == ":/"


def _equipment(view: View, loadout: Asset, after: Tree) -> Iterator[str]:
    for selector in map(selectors.normal, loadout.list_field("equip")):
        if selector in (selectors.EVERY_TEAM, f"team:{after.team}"):
            yield selectors.EVERY_TEAM  # a teammate's clone may have another name
        elif selector.startswith(("kind:", "tag:", "is:")):
            yield selector
        elif (asset := view.find(selector)) and (copy := after.named(asset.id if asset.team else shared_id(asset))):
            yield copy.id


def attachments(root: Path, asset: Asset) -> dict[str, File]:
    """Without links, dot files, caches and pages that are marked private."""
    found = {}
    folder = (root / asset.path).parent
    for parent, folders, names in os.walk(folder) if layout.kind_of(asset.path) == "skill" else ():
        folders[:] = [name for name in folders if not name.startswith((".", "__pycache__", "node_modules"))]
        for file in (Path(parent, name) for name in names if not name.startswith(".")):
            name = file.relative_to(folder).as_posix()
            if name != "SKILL.md" and file.is_file() and not file.is_symlink() and not _is_marked_private(file):
                found[name] = _attachment(name, File.at(file))
    return found


def _is_marked_private(file: Path) -> bool:
    page = assets.parse(file.name, decode_text(file.read_bytes()), "") if is_markdown(file.name) else None
    return page is not None and (page.sealed or page.fields.get("visibility") == "private")


def _attachment(name: str, file: File) -> File:
    if not is_markdown(name) or not file.is_regular:
        return file
    return File(public_text(frontmatter.split(decode_text(file.data)).body).strip().encode() + b"\n")


def composed(path: str, header: Mapping[str, object], claim: Claim) -> dict[str, File]:
    """`header` holds the id, the owner, the version and the audience."""
    fields = {name: value for name, value in {**header, **claim.fields}.items() if value}
    if layout.kind_of(path) == "skill":
        ours = {name: versions.skill_value(value) for name, value in fields.items() if name not in SKILL_FIELDS}
        fields = {name: fields[name] for name in SKILL_FIELDS if name in fields} | {"metadata": ours}
    files = {path: File(frontmatter.compose(fields, claim.text).encode())}
    access = {name: header[name] for name in ("owner", "visibility", "acl")}
    for name, file in claim.attachments.items():
        if is_markdown(name) and header["visibility"] != "team":  # each page is recalled by itself
            file = File(frontmatter.compose(access, decode_text(file.data)).encode())
        files[f"{posixpath.dirname(path)}/{name}"] = file
    return files


def kept_home(asset: Asset, claim: Claim) -> list[str]:
    kept = [
        name for name, value in asset.fields.items() if value and name not in _REWRITTEN and not claim.fields.get(name)
    ]
    if is_local(asset.project):
        kept[kept.index("project")] = "project (a local folder, so the team's copy holds in every project)"
    if len(asset.list_field("equip")) > len(as_list(claim.fields.get("equip")) or ()):
        kept.append("equipment that the team does not have")
    if claim.text.strip() != asset.text.strip():
        kept.append("comments, private text and links to what is not shared")
    return kept
