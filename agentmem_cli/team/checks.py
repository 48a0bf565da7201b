"""`check`: of a proposal, of a checkout of a team's repository, and of a personal workspace."""

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from agentmem_cli.errors import AgentmemError, UsageError
from agentmem_cli.index.view import Scope, View
from agentmem_cli.team import authors, contradictions, guard_descriptions, links, merges, validation
from agentmem_cli.team.findings import NOTICE, WARNING, Finding, for_report, line_of
from agentmem_cli.team.links import Link
from agentmem_cli.team.trees import File, Tree, TreeReader, repo_path
from agentmem_cli.workspace import layout, projects, walking
from agentmem_cli.workspace.assets import Asset
from agentmem_cli.workspace.git import Git
from agentmem_cli.workspace.git_history import History
from agentmem_cli.workspace.roster import ROSTER, Roster

ChangedBy = Callable[[str], set[str]]  # The users who changed the file at a path, with "" for a stranger.


def of_proposal(base: Tree, merge: merges.Merge, changed_by: ChangedBy) -> list[Finding]:
    """Only what the proposal brings: a problem that is on the default branch already does not block it."""
    after = merge.tree
    edited = [path for path, file in base.edits_to(after).items() if file]
    known = {(old.path, old.rule, old.message) for old in validation.of_tree(base) if old.path not in edited}
    new = [
        finding for finding in validation.of_tree(after) if (finding.path, finding.rule, finding.message) not in known
    ]
    return for_report([*validation.of_files(after, edited, strict=True), *new, *_of_change(base, merge, changed_by)])


def _of_change(base: Tree, merge: merges.Merge, changed_by: ChangedBy) -> Iterator[Finding]:
    after = merge.tree
    for path in merge.outdated:
        message = "it has changed on the default branch since this was proposed: sync, and propose it again"
        yield Finding(path, 1, "outdated-base", message)
    if base.roster.id and after.roster.id not in ("", base.roster.id):
        yield Finding(ROSTER, line_of(after.text(ROSTER), "id"), "schema", "the team's id must never change")
    changed = {path: after.assets[path] for path in base.edits_to(after) if path in after.assets}
    admins = {member.id for member in base.roster.with_role("admin")}
    for path, new in changed.items():
        text = after.text(path)
        old = base.named(new.id) or base.asset(path)
        if old:
            yield from _version(old, new, text, base.text(repo_path(old)))
        if after.in_repo:  # It has no roster: whoever may merge may change anything.
            continue
        if old and old.owner != new.owner:
            allowed = admins | {old.owner} if old.owner else admins
            if not changed_by(path) <= allowed:
                owner = f"its owner, {old.owner}," if old.owner else "its owner"
                message = f"only {owner} or an admin may change whose it is"
                yield Finding(path, line_of(text, "owner"), "owner-change", message)
        elif not old and new.owner and changed_by(path).isdisjoint({new.owner, "", *admins}):
            message = f"it is added in the name of {new.owner}, by someone else"
            yield Finding(path, line_of(text, "owner"), "owner-change", message, WARNING)
    yield from contradictions.findings(after, changed.values())
    yield from guard_changes(base, after)


def guard_changes(before: Tree, after: Tree) -> Iterator[Finding]:
    """Each guard that is set, changed or lifted, so that none passes a review unseen."""
    was = {asset.id: asset for asset in before.current if guard_descriptions.describe(asset)}
    now = {asset.id: asset for asset in after.current if guard_descriptions.describe(asset)}
    for asset_id, asset in {**was, **now}.items():
        if asset_id not in now:
            message = f"this lifts a guard that {_guard_in_words(asset)}"
        elif asset_id not in was or guard_descriptions.describe(was[asset_id]) != guard_descriptions.describe(asset):
            message = f"this sets a guard that {_guard_in_words(asset)}"
        else:
            continue
        yield Finding(repo_path(asset), line_of(after.text(repo_path(asset)), "guard"), "guard", message, NOTICE)


def _guard_in_words(asset: Asset) -> str:
    """A finding may end up in CI's log, so it does not quote the patterns of a restricted rule."""
    return guard_descriptions.describe(asset) if asset.visibility == "team" else "applies to the agents of its audience"


def _version(old: Asset, new: Asset, text: str, old_text: str) -> Iterator[Finding]:
    if "version" not in old.fields or text == old_text:
        return
    is_lower = isinstance(old.version, int) and isinstance(new.version, int) and new.version < old.version
    if is_lower or new.version == old.version:
        message = f"it changed, so raise its version past {old.version}"
        yield Finding(repo_path(new), line_of(text, "version"), "outdated-base" if is_lower else "version", message)


def users_who_changed(history: History, commits: str, roster: Roster, path: str) -> set[str]:
    users = set()
    for commit in history.log(commits, paths=[path]):
        users |= authors.claimed_users(commit, roster)
    return users or {""}


def team_checkout(folder: Path, base: str | None = None) -> Path | None:
    """The top of the team's repository that holds this folder, even if the proposal in it deletes the roster."""
    folder = folder.resolve()
    top = projects.checkout_of(folder) or folder
    for above in reversed((folder, *folder.parents)):
        if above.is_relative_to(top) and above != top / layout.IN_REPO and os.path.lexists(above / ROSTER):
            return above
    if (top / ".git").exists() and History(top).file_at(_checked_revision(base) or "HEAD", ROSTER) is not None:
        return top
    return None


def of_checkout(top: Path, base: str | None = None, author: str | None = None, staged: bool = False) -> list[Finding]:
    """With no `base`, changes are those since the remote's default branch, else since the last commit."""
    history = History(top)
    read_tree = TreeReader(history, "team")
    here = read_tree(staged_tree(top)) if staged else Tree("team", _read_files(top, _paths_in(top)))
    findings = list(validation.of_files(here, here.files))
    commit = base_commit(history, base) if base or (top / ".git").exists() else ""
    if not commit:
        return for_report([*findings, *validation.of_tree(here), *contradictions.findings(here, here.assets.values())])
    start = history.merge_base(commit, "HEAD")
    if not start:
        raise AgentmemError(f"{base or 'the default branch'} shares no history with HEAD: fetch all of both first")
    target, head = read_tree(commit), read_tree("HEAD")
    merge = merges.merge(read_tree(start), here, target)

    def changed_by(path: str) -> set[str]:
        if author:
            return {_user_with_login(target.roster, author)}
        if head.files.get(path) == here.files.get(path):
            return users_who_changed(history, f"{start}..HEAD", target.roster, path)
        return set(map(target.roster.by_email, authors.own_emails(Git(top)))) or {""}  # It is not committed yet.

    findings += [*validation.of_tree(merge.tree), *_of_change(target, merge, changed_by)]
    if not target.edits_to(merge.tree):  # With no change to look at, compare all atoms with each other.
        findings += contradictions.findings(here, here.assets.values())
    return for_report(findings)


def _user_with_login(roster: Roster, login: str) -> str:
    """A login that equals a member's id is theirs only if the roster gives them no other."""
    member = roster.members.get(login.lower())
    return roster.by_handle(login) or (member.id if member and not member.handle else "")


def of_workspace(view: View, base: str | None = None) -> list[Finding]:
    """A person's own files, except sessions. A link may lead anywhere here, so a dead one is only a warning."""
    root = view.workspace.root
    paths = [asset.path for asset in view.assets(Scope.everything()) if not asset.team and asset.kind != "session"]
    tree = Tree("", _read_files(root, paths))
    found = [*validation.of_files(tree, tree.files), *validation.duplicate_ids(tree)]
    resolves = links.resolver(tree)

    def leads_somewhere(link: Link) -> bool:
        return resolves(link) or bool(view.find(link.page) if link.page else os.path.exists(root / link.path))

    for asset in tree.assets.values():
        found += [replace(finding, severity=WARNING) for finding in validation.broken_links(asset, leads_somewhere)]
    if base:
        history = History(root)
        before = TreeReader(history, "")(base_commit(history, base))
        for path, asset in tree.assets.items():
            if old := before.asset(path):
                found += _version(old, asset, tree.text(path), before.text(path))
    atoms = [asset for path, asset in tree.assets.items() if layout.kind_of(path) == "atom"]
    return for_report([*found, *contradictions.findings(tree, atoms)])


def _checked_revision(name: str | None) -> str | None:
    if name and name.startswith("-"):
        raise UsageError(f"{name!r} is not a git revision")
    return name


def base_commit(history: History, base: str | None) -> str:
    if not base:
        return history.resolve("refs/remotes/origin/HEAD") or history.resolve("HEAD")
    _checked_revision(base)
    if commit := history.resolve(base):
        return commit
    raise AgentmemError(f"git knows no revision {base!r} here: fetch it first")


def staged_tree(top: Path) -> str:
    """The id of what is about to be committed. `git commit --all` shows that to a hook in an index of its own."""
    index = os.environ.get("GIT_INDEX_FILE")
    return Git(top)("write-tree", env={"GIT_INDEX_FILE": os.path.abspath(index)} if index else {})


def _paths_in(top: Path) -> Iterable[str]:
    """Not `walking.files_under`, which skips node_modules: a secret must be found there too."""
    if (top / ".git").exists():
        listing = Git(top).output("ls-files", "-z", "--cached", "--others", "--exclude-standard")
        return [os.fsdecode(path).rstrip("/") for path in listing.split(b"\0") if path]
    return walking.list_files(top, skip=lambda _: False, links=True)


def _read_files(top: Path, paths: Iterable[str]) -> dict[str, File]:
    inside = (path for path in paths if (top / path).parent.resolve().is_relative_to(top))
    return {path: File.at(top / path) for path in inside if os.path.lexists(top / path)}
