"""The team's copy of a personal asset. It is built from a list of allowed fields, so no other field is ever sent."""

import json
import posixpath
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from agentmem_cli.errors import AgentmemError
from agentmem_cli.index.triggers import stated_when
from agentmem_cli.index.view import View
from agentmem_cli.team import hidden_text, links
from agentmem_cli.team.trees import File, Tree, is_markdown, repo_path
from agentmem_cli.team.validation import PERSONAL_KINDS
from agentmem_cli.triggers import fields as trigger_fields
from agentmem_cli.workspace import assets, frontmatter, kinds, layout, selectors, versions, walking
from agentmem_cli.workspace.assets import Asset
from agentmem_cli.workspace.redaction import without_private
from agentmem_cli.workspace.text import decode_text, digest, one_line, slug
from agentmem_cli.workspace.yamltext import as_list

LONGEST_EVIDENCE = 280
SKILL_FIELDS = ("name", "description", "license", "compatibility", "allowed-tools")  # these stand outside `metadata`
_COMMON_FIELDS = ("type", "title", "summary", "aliases", "project", "status", "expires", "pinned", "tags", "evidence")
_KIND_FIELDS = ("equip", "budget", "repository", "folder", "retired", "retired_because", "last_tested")
CONTENT_FIELDS = (*SKILL_FIELDS, *_COMMON_FIELDS, *_KIND_FIELDS, "when", "guard", "sources", "source_hashes")
_HEADER_FIELDS = ("id", "kind", "owner", "version", "visibility", "acl", "date", "supersedes", "shared", "metadata")
_SESSION_PATH = re.compile(rf"[\w.~/-]{{0,200}}?{kinds.FOLDERS['session']}/[\w/.#-]*\w")


@dataclass(frozen=True)
class Content:
    """What an asset says, apart from whose it is and who reads it."""

    fields: dict[str, object]
    text: str
    attachments: dict[str, File]  # a skill's other files, by their path in its folder

    @property
    def digest(self) -> str:
        fields = {name: versions.skill_value(value) for name, value in self.fields.items() if value}
        files = [f"{name} {file.data.hex()}" for name, file in sorted(self.attachments.items())]
        return digest(json.dumps(fields, sort_keys=True), self.text.strip(), *files)


def why_not_shareable(asset: Asset) -> str:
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
    """An id taken from the file's path would reveal private folder names and could clash, so it is replaced."""
    return asset.id if asset.fields.get("id") else assets.new_id(asset.kind, asset.owner, asset.path)


def path_for(asset: Asset, tree: Tree, is_limited: bool) -> str:
    asset_id = shared_id(asset)
    if existing := tree.paths.get(asset_id):
        return existing
    if asset.kind == "atom":  # Its personal file name holds its first wording, which may have been private.
        words = "" if is_limited else public_text(asset.text)
        return assets.atom_path(slug(asset_id), words)
    if asset.kind in ("skill", "loadout"):
        path = layout.path_for(asset.kind, asset.name)
        if path in tree.files:
            raise AgentmemError(f"{tree.team} has another {asset.kind} called {asset.name}: rename yours")
        return path
    stem = f"{kinds.FOLDERS.get(asset.kind, 'notes')}/{slug(asset.name, 200) or asset.kind}"
    return f"{stem}-{slug(asset_id)}.md" if f"{stem}.md" in tree.files else f"{stem}.md"


def public_text(text: str) -> str:
    return _SESSION_PATH.sub("a private session", hidden_text.without_comments(without_private(text)))


def content_to_send(view: View, asset: Asset, path: str, after: Tree, resolves: links.Resolver) -> Content:
    """`after` has a file for everything that is shared along with this."""
    fields = {name: _public(asset.fields[name]) for name in CONTENT_FIELDS if name in asset.fields}
    fields |= {"status": str(asset.fields.get("status") or asset.status), "type": asset.type}
    fields["evidence"] = one_line(public_text(asset.evidence), LONGEST_EVIDENCE)
    fields["when"] = stated_when(asset).as_field()
    fields["guard"] = trigger_fields.guard_in(asset.fields)
    if is_local(asset.project) or after.in_repo:  # A fork has another name, and the same rules hold there.
        fields.pop("project", None)
    elif asset.project:
        fields["project"] = asset.project  # Its file may have a former name, which the team would not know.
    if not _cites_documents(asset):
        fields |= {"sources": None, "source_hashes": None}
    if asset.kind == "loadout":
        fields["equip"] = list(dict.fromkeys(_equipment(view, asset, after)))
    text = links.without_dead_links(public_text(asset.text), path, resolves)
    others = attachments(view.workspace.root, asset)
    for name in filter(is_markdown, others):
        page = links.without_dead_links(decode_text(others[name].data), f"{posixpath.dirname(path)}/{name}", resolves)
        others[name] = replace(others[name], data=page.encode())
    return Content(fields, text, others)


def content_in(tree: Tree, asset: Asset) -> Content:
    folder = posixpath.dirname(repo_path(asset)) + "/"
    others = {
        path.removeprefix(folder): file
        for path, file in tree.files_of(repo_path(asset)).items()
        if path != repo_path(asset)
    }
    fields = {name: asset.fields[name] for name in CONTENT_FIELDS if name in asset.fields}
    return Content(fields, asset.text, {name: _attachment(name, file) for name, file in others.items()})


def _cites_documents(asset: Asset) -> bool:
    """A built wiki page names the documents that it was made from. Any other source is a private file."""
    is_private = any(source.startswith(("memory/", "~", "..")) or is_local(source) for source in asset.sources)
    return asset.kind == "wiki" and bool(asset.fields.get("source_hashes")) and not is_private


def _public(value: object) -> object:
    if isinstance(value, list):
        return [str(_public(item)) for item in value]
    if isinstance(value, str):
        return public_text(value)
    return value if isinstance(value, int) else None


def is_local(project: str) -> bool:
    """A project with no remote is known by its folder, which means nothing on another machine."""
    return project.startswith("/") or project[1:3] == ":/"


def _equipment(view: View, loadout: Asset, after: Tree) -> Iterator[str]:
    for selector in map(selectors.normal, loadout.list_field("equip")):
        if selector in (selectors.EVERY_TEAM, f"team:{after.team}"):
            yield selectors.EVERY_TEAM  # a teammate's clone may have another name
        elif selector.startswith(("kind:", "tag:", "is:")):
            yield selector
        else:
            asset = view.find(selector)
            copy = asset and after.named(asset.id if asset.team else shared_id(asset))
            if copy:
                yield copy.id


def attachments(root: Path, asset: Asset) -> dict[str, File]:
    """A skill's other files, without links, dot files, caches and pages that are marked private."""
    if layout.kind_of(asset.path) != "skill":
        return {}
    found = {}
    folder = (root / asset.path).parent
    for name in walking.list_files(folder):
        file = folder / name
        if name != "SKILL.md" and not file.name.startswith(".") and not _is_marked_private(file):
            found[name] = _attachment(name, File.at(file))
    return found


def _is_marked_private(file: Path) -> bool:
    if not is_markdown(file.name):
        return False
    page = assets.parse(file.name, decode_text(file.read_bytes()), "")
    return page.sealed or page.fields.get("visibility") == "private"


def _attachment(name: str, file: File) -> File:
    if not is_markdown(name) or not file.is_regular:
        return file
    return File(public_text(frontmatter.split(decode_text(file.data)).body).strip().encode() + b"\n")


def compose(path: str, header: Mapping[str, object], content: Content) -> dict[str, File]:
    """`header` holds the id, the owner, the version and the audience."""
    fields = {name: value for name, value in {**header, **content.fields}.items() if value}
    if layout.kind_of(path) == "skill":
        ours: dict[str, object] = {
            name: value if name == "when" else versions.skill_value(value)  # `when` has no form as a string.
            for name, value in fields.items()
            if name not in SKILL_FIELDS
        }
        fields = {name: fields[name] for name in SKILL_FIELDS if name in fields} | {"metadata": ours}
    files = {path: File(frontmatter.compose(fields, content.text).encode())}
    access = {name: header[name] for name in ("owner", "visibility", "acl")}
    for name, file in content.attachments.items():
        if is_markdown(name) and header["visibility"] != "team":  # Each page is recalled by itself.
            file = File(frontmatter.compose(access, decode_text(file.data)).encode())
        files[f"{posixpath.dirname(path)}/{name}"] = file
    return files


def left_out(asset: Asset, content: Content, in_repo: bool) -> list[str]:
    """What the personal file has and the copy lacks, in words for the preview. `last_said` only ranks it."""
    kept = [
        name
        for name, value in asset.fields.items()
        if value and name not in _HEADER_FIELDS and name != "last_said" and not content.fields.get(name)
    ]
    if in_repo and "project" in kept:  # The repository says which project it is.
        kept.remove("project")
    elif is_local(asset.project):
        kept[kept.index("project")] = "project (a local folder, so the team's copy holds in every project)"
    if len(asset.list_field("equip")) > len(as_list(content.fields.get("equip")) or ()):
        kept.append("equipment that the team does not have")
    if content.text.strip() != asset.text.strip():
        kept.append("comments, private text and links to what is not shared")
    return kept
