"""The checks on what a tree holds, whoever changed it. `checks.py` adds those on a change."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from agentmem_cli.errors import BrokenFileError
from agentmem_cli.team import audiences, hidden_text, links
from agentmem_cli.team.findings import WARNING, Finding, line_of
from agentmem_cli.team.trees import Tree, repo_path
from agentmem_cli.workspace import kinds, layout, limits, roster, selectors
from agentmem_cli.workspace.assets import ATOM_TYPES, NOT_CURRENT, Asset
from agentmem_cli.workspace.redaction import find_secrets, remedy, without_private
from agentmem_cli.workspace.roster import ROLES, ROSTER
from agentmem_cli.workspace.text import line_at

PERSONAL_KINDS = kinds.having(kinds.Trait.PERSONAL)
_PERSONAL_PATHS = (layout.CONFIG, layout.LEDGER, f"{kinds.FOLDERS['session']}/", f"{layout.TEAMS}/")
NO_LIMITS_IN_REPO = (
    "whoever can read this repository can read all of its team's memory: to limit the audience, share with a team"
    " in a separate repository, which `agentmem team create NAME URL` starts"
)
_CONFLICT = re.compile(r"^(?:<{7}|>{7})(?: |$)", re.M)


def of_files(tree: Tree, paths: Iterable[str], strict: bool = False) -> Iterator[Finding]:
    """The checks that need only one file. With `strict`, a long random string counts as a secret too."""
    for path in paths:
        file, text = tree.files[path], tree.text(path)
        if file.too_large:
            yield Finding(path, 1, "schema", f"it is larger than {limits.FILE_BYTES // limits.MIB} MiB")
        elif not file.is_regular or not is_safe_path(path):
            yield Finding(path, 1, "unsafe-file", "a link, a submodule or a path like this could lead elsewhere")
        if find_secrets(path):
            yield Finding(path, 1, "secret", "its name holds what looks like a secret")
        for secret in find_secrets(text, strict=strict and not file.is_binary):
            message = f"this looks like a secret ({secret.kind}): {remedy(secret)}"
            yield Finding(path, line_at(text, secret.start), "secret", message)
        if marker := _CONFLICT.search(text):
            yield Finding(path, line_at(text, marker.start()), "conflict-marker", "a merge was left unfinished")
        asset = tree.asset(path)
        position = hidden_text.first_invisible(text)
        if position is not None and (asset or not file.is_binary):
            message = f"U+{ord(text[position]):04X} is invisible to a reviewer: remove it"
            yield Finding(path, line_at(text, position), "hidden-text", message)
        if asset:
            yield from _schema(asset, path, text)
        if tree.team:
            yield from _team_only(asset, path, text)
        if tree.in_repo and asset and asset.visibility in ("restricted", "agent"):
            message = f"it is {asset.visibility}, but {NO_LIMITS_IN_REPO}"
            yield Finding(path, line_of(text, "visibility"), "private-file", message)


def is_safe_path(path: str) -> bool:
    parts = {part.lower().rstrip(". ") for part in path.split("/")}
    return not parts & {"", ".git", "git~1"} and not re.search(r"[\\\x00-\x1f]", path)


def _schema(asset: Asset, path: str, text: str) -> Iterator[Finding]:
    if asset.problem:
        line, _, reason = asset.problem.removeprefix(f"{asset.path}:").partition(": ")
        yield Finding(path, int(line), "schema", reason)
    elif asset.kind == "atom" and asset.type not in ATOM_TYPES:
        yield Finding(path, line_of(text, "type"), "schema", f"type is none of {', '.join(ATOM_TYPES)}", WARNING)
    elif asset.kind == "atom" and not asset.text.strip():
        yield Finding(path, asset.line, "schema", "an atom needs text")
    elif asset.kind == "skill" and not (asset.fields.get("name") and asset.fields.get("description")):
        yield Finding(path, 1, "schema", "a skill needs a `name` and a `description`")
    # YAML can spell any character as an escape, so check the parsed values too.
    values = json.dumps(asset.fields, ensure_ascii=False) if "\\" in text else ""
    if hidden_text.first_invisible(values) is not None and hidden_text.first_invisible(text) is None:
        yield Finding(path, 1, "hidden-text", "the frontmatter holds an invisible character: remove it")
    if find_secrets(values) and not find_secrets(text):
        yield Finding(path, 1, "secret", "the frontmatter holds what looks like a secret")


def _team_only(asset: Asset | None, path: str, text: str) -> Iterator[Finding]:
    claimed_kinds = {layout.kind_of(path), str(asset.fields.get("kind")).lower()} if asset else set()
    if path.startswith(_PERSONAL_PATHS) or claimed_kinds & set(PERSONAL_KINDS):
        yield Finding(path, 1, "private-file", "sessions, logs, snapshots, profiles and workspace files stay home")
    elif asset and asset.visibility == "private" and not asset.sealed:
        message = "it is marked private, and whoever can clone this repository can read it"
        yield Finding(path, line_of(text, "visibility"), "private-file", message)
    elif asset and without_private(text) != text:
        yield Finding(path, 1, "private-file", "it holds text that is marked as private")
    body = asset.text if asset else ""
    for start, _ in hidden_text.comments(body):
        line = line_at(text, len(text) - len(body) + start)
        yield Finding(path, line, "hidden-text", "a comment is hidden from a reviewer, but not from an agent")


def of_tree(tree: Tree) -> Iterator[Finding]:
    """The checks that compare a team's files with each other."""
    yield from duplicate_ids(tree)
    resolves = links.resolver(tree)

    def leads_somewhere(link: links.Link) -> bool:
        is_to_the_code = tree.in_repo and link.path.startswith("../")
        return is_to_the_code or resolves(link)

    for path, asset in tree.assets.items():
        yield from broken_links(asset, leads_somewhere)
        yield from _references(tree, path, asset)
    if not tree.in_repo:
        yield from _roster(tree)
        for path, asset in tree.assets.items():
            yield from _unknown_subjects(tree, path, asset)


def _roster(tree: Tree) -> Iterator[Finding]:
    try:
        parsed = roster.parse(tree.text(ROSTER))
    except BrokenFileError as problem:
        yield Finding(ROSTER, problem.line, "schema", problem.reason)
        return
    if not parsed.id:
        yield Finding(ROSTER, 1, "schema", "the team needs an `id`")
    if not parsed.with_role("admin"):
        yield Finding(ROSTER, 1, "schema", "the team needs an admin")


def duplicate_ids(tree: Tree) -> Iterator[Finding]:
    holders = defaultdict(list)
    for path, asset in sorted(tree.assets.items()):
        holders[asset.id].append(path)
    for first, *others in holders.values():
        for path in others:
            yield Finding(path, line_of(tree.text(path), "id"), "duplicate-id", f"{first} has the same id")


def broken_links(asset: Asset, resolves: links.Resolver) -> Iterator[Finding]:
    for link in links.links_in(asset.text, repo_path(asset)):
        if not resolves(link):
            line = asset.line + line_at(asset.text, link.start) - 1
            yield Finding(repo_path(asset), line, "broken-link", "this link leads to nothing in the repository")


def _unknown_subjects(tree: Tree, path: str, asset: Asset) -> Iterator[Finding]:
    known = {"user": tree.roster.members, "role": ROLES}
    for subject in asset.acl:
        kind, _, name = subject.partition(":")
        if kind in known and name not in known[kind]:
            message = f"the acl names {subject}, which {ROSTER} does not know"
            yield Finding(path, line_of(tree.text(path), "acl"), "unknown-subject", message)
    if asset.owner and asset.owner not in tree.roster.members:
        message = f"its owner, {asset.owner}, is not on the roster"
        yield Finding(path, line_of(tree.text(path), "owner"), "unknown-subject", message, WARNING)


def _references(tree: Tree, path: str, asset: Asset) -> Iterator[Finding]:
    def finding(field: str, rule: str, message: str, *severity: str) -> Finding:
        return Finding(path, line_of(tree.text(path), field), rule, message, *severity)

    for older in map(tree.named, asset.supersedes):
        if older is None:
            yield finding("supersedes", "broken-link", "it supersedes an asset that is not here", WARNING)
        elif asset.status not in NOT_CURRENT and audiences.reaches_beyond(older, asset, tree.roster):
            message = f"it retires {repo_path(older)}, but fewer may read it: the others would go on with the old one"
            yield finding("supersedes", "narrower-successor", message)
    for selector in asset.list_field("equip") if asset.kind == "loadout" else ():
        if not (selectors.is_group(selector) or tree.named(selector) or selector in tree.files):
            yield finding("equip", "broken-link", "it equips an asset that is not here", WARNING)
    for source in (source.partition("#")[0] for source in asset.sources):
        if source.startswith(kinds.FOLDERS["session"]):
            yield finding("sources", "private-file", "it names a session, whose path stays home")
        elif source not in tree.files and "://" not in source and "source_hashes" not in asset.fields:
            yield finding("sources", "broken-link", "it cites a file that is not here", WARNING)
