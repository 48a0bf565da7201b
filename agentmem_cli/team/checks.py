"""`check`: of a proposal, of a checkout of a team's repository, and of a personal workspace."""

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from agentmem_cli.errors import AgentmemError, UsageError
from agentmem_cli.index.view import Scope, View
from agentmem_cli.team import authors, contradictions, merges, validation
from agentmem_cli.team.findings import WARNING, Finding, line_of, reported
from agentmem_cli.team.markup import Link
from agentmem_cli.team.trees import File, Tree, TreeReader, inner
from agentmem_cli.workspace import layout, projects
from agentmem_cli.workspace.assets import Asset
from agentmem_cli.workspace.git import Git, literal
from agentmem_cli.workspace.roster import ROSTER, Roster

Authors = Callable[[str], set[str]]  # who changed the file at a path


def of_proposal(base: Tree, merge: merges.Merge, by: Authors) -> list[Finding]:
    """What a proposal brings. A fault that the default branch has already does not hold it up."""
    after = merge.tree
    edited = [path for path, file in base.edits_to(after).items() if file]
    known = {(old.path, old.rule, old.message) for old in validation.of_whole(base) if old.path not in edited}
    new = [
        finding for finding in validation.of_whole(after) if (finding.path, finding.rule, finding.message) not in known
    ]
    return reported([*validation.of_files(after, edited), *new, *_of_change(base, merge, by)])


def _of_change(base: Tree, merge: merges.Merge, by: Authors) -> Iterator[Finding]:
    after = merge.tree
    for path in merge.outdated:
        message = "it has changed on the default branch since this was proposed: sync, and propose it again"
        yield Finding(path, 1, "outdated-base", message)
    if base.roster.id and after.roster.id not in ("", base.roster.id):
        yield Finding(ROSTER, line_of(after.text(ROSTER), "id"), "schema", "the team's id must never change")
    changed = {path: asset for path in base.edits_to(after) if (asset := after.asset(path))}
    admins = {member.id for member in base.roster.with_role("admin")}
    for path, new in changed.items():
        if (old := base.named(new.id) or base.asset(path)) is None:
            if new.owner and new.owner not in (known := by(path)) and not known & {"", *admins}:
                message = f"it is added in the name of {new.owner}, by someone else"
                yield Finding(path, line_of(after.text(path), "owner"), "owner-change", message, WARNING)
            continue
        yield from _version(old, new, after.text(path), base.text(inner(old)))
        if old.owner != new.owner and not by(path) <= admins | ({old.owner} - {""}):
            owner = f"its owner, {old.owner}," if old.owner else "its owner"
            message = f"only {owner} or an admin may change whose it is"
            yield Finding(path, line_of(after.text(path), "owner"), "owner-change", message)
    yield from contradictions.findings(after, changed.values())


def _version(old: Asset, new: Asset, text: str, old_text: str) -> Iterator[Finding]:
    if "version" in old.fields and text != old_text:
        is_lower = isinstance(old.version, int) and isinstance(new.version, int) and new.version < old.version
        if is_lower or new.version == old.version:
            rule = "outdated-base" if is_lower else "version"
            yield Finding(
                inner(new), line_of(text, "version"), rule, f"it changed, so raise its version past {old.version}"
            )


def authors_of(git: Git, commits: str, roster: Roster) -> Authors:
    def by(path: str) -> set[str]:
        made = authors.log(git, commits, "--", literal(path))
        return {user for commit in made for user in commit.claimed_users(roster)} or {""}

    return by


def team_checkout(folder: Path, base: str | None = None) -> Path | None:
    """The top of the team's repository that holds this folder, even if the proposal in it deletes the roster."""
    folder = folder.resolve()
    top = projects.checkout_of(folder) or folder
    inward = [above for above in reversed((folder, *folder.parents)) if above.is_relative_to(top)]
    if found := next((above for above in inward if os.path.lexists(above / ROSTER)), None):
        return found
    had_one = (top / ".git").exists() and Git(top).file_at(_revision(base) or "HEAD", ROSTER) is not None
    return top if had_one else None


def of_checkout(top: Path, base: str | None = None, author: str | None = None, staged: bool = False) -> list[Finding]:
    """With no `base`, changes are those since the remote's default branch, else since the last commit."""
    git, is_repository = Git(top), (top / ".git").exists()
    read = TreeReader(git, "team")
    here = read(git("write-tree", env=_hook_index())) if staged else Tree("team", _files(top, _listed(git, top)))
    commit = _commit(git, base) if base or is_repository else None
    if commit is None:
        whole = contradictions.findings(here, here.assets.values())
        return reported([*validation.of_files(here, here.files), *validation.of_whole(here), *whole])
    start, target = git.attempt("merge-base", commit, "HEAD"), read(commit)
    if start is None:
        raise AgentmemError(f"{base or 'the default branch'} shares no history with HEAD: fetch all of both first")
    merge, roster, head = merges.merge(read(start), here, target), target.roster, read("HEAD")

    def by(path: str) -> set[str]:
        if author:
            return {roster.by_handle(author) or (author.lower() if _has_no_handle(roster, author.lower()) else "")}
        if head.files.get(path) == here.files.get(path):
            return authors_of(git, f"{start}..HEAD", roster)(path)
        return set(map(roster.by_email, authors.own_emails(git))) or {""}

    found = [*validation.of_files(here, here.files), *validation.of_whole(merge.tree), *_of_change(target, merge, by)]
    unchanged = not target.edits_to(merge.tree)
    return reported([*found, *contradictions.findings(here, here.assets.values() if unchanged else ())])


def _has_no_handle(roster: Roster, user: str) -> bool:
    """A login that equals a member's id is theirs only if the roster gives them no other."""
    return user in roster.members and not roster.members[user].handle


def of_workspace(view: View, base: str | None = None) -> list[Finding]:
    """A person's own files, but for sessions. A link may lead anywhere here, so a dead one is only a warning."""
    root = view.workspace.root
    paths = [asset.path for asset in view.assets(Scope.everything()) if not asset.team and asset.kind != "session"]
    tree = Tree("", _files(root, paths))
    found = [*validation.of_files(tree, tree.files), *validation.duplicate_ids(tree)]
    resolves = validation.resolver(tree)

    def leads_somewhere(link: Link) -> bool:
        return resolves(link) or bool(view.find(link.page) if link.page else os.path.exists(root / link.path))

    for asset in tree.assets.values():
        found += [replace(finding, severity=WARNING) for finding in validation.broken_links(asset, leads_somewhere)]
    if base:
        before = TreeReader(Git(root), "")(_commit(Git(root), base) or "HEAD")
        for path, asset in tree.assets.items():
            found += _version(old, asset, tree.text(path), before.text(path)) if (old := before.asset(path)) else ()
    current = [asset for path, asset in tree.assets.items() if layout.kind_of(path) == "atom"]
    return reported([*found, *contradictions.findings(tree, current)])


def _revision(name: str | None) -> str | None:
    if name and name.startswith("-"):
        raise UsageError(f"{name!r} is not a git revision")
    return name


def _commit(git: Git, base: str | None) -> str | None:
    for name in [_revision(base)] if base else ["refs/remotes/origin/HEAD", "HEAD"]:
        if commit := git.attempt("rev-parse", "--quiet", "--verify", f"{name}^{{commit}}"):
            return commit
    if base:
        raise AgentmemError(f"git knows no revision {base!r} here: fetch it first")
    return None


def _hook_index() -> dict[str, str]:
    """`git commit --all` shows a hook what it is about to commit in an index of its own."""
    return {"GIT_INDEX_FILE": os.path.abspath(index)} if (index := os.environ.get("GIT_INDEX_FILE")) else {}


def _listed(git: Git, top: Path) -> list[str]:
    if (top / ".git").exists():
        listing = git.output("ls-files", "-z", "--cached", "--others", "--exclude-standard")
        return [os.fsdecode(path).rstrip("/") for path in listing.split(b"\0") if path]
    return [file.relative_to(top).as_posix() for file in top.rglob("*") if file.is_symlink() or file.is_file()]


def _files(top: Path, paths: Iterable[str]) -> dict[str, File]:
    inside = (path for path in paths if (top / path).parent.resolve().is_relative_to(top))
    return {path: File.at(top / path) for path in inside if os.path.lexists(top / path)}
