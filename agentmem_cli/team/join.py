"""Starting a team on an empty remote, joining one, and leaving."""

import logging
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from agentmem_cli.errors import AgentmemError
from agentmem_cli.team import authors, clones, hosts, membership, remote, scaffold, status
from agentmem_cli.team.clones import Clone
from agentmem_cli.workspace import files, layout, roster
from agentmem_cli.workspace.actor import Actor
from agentmem_cli.workspace.git import Git
from agentmem_cli.workspace.root import IGNORE_ALL
from agentmem_cli.workspace.roster import ROSTER, Member, Roster
from agentmem_cli.workspace.text import slug

log = logging.getLogger("agentmem")


def create(actor: Actor, name: str, url: str, install_from: str = "", email: str = "", handle: str = "") -> Clone:
    root, user, url = actor.workspace.root, actor.viewer.user, remote.checked_url(url)
    folder = _free_folder(root, name)
    admin = Member(user, "admin", authors.own_emails(Git(root)))
    creator = membership.member(admin, emails=[email] if email else [], handle=handle)
    first = scaffold.first_files(folder.name, creator, hosts.host_of(url), install_from)
    with _cloned(root, url) as clone:
        if clone.branches():
            raise AgentmemError(f"{remote.shown(url)} is not empty: `agentmem team join` it, or make a new repository")
        branch = clone.git("symbolic-ref", "--short", "HEAD")  # the one that the remote expects
        commit = clone.commit(first, f"Start the team {folder.name}\n\n{authors.PROPOSED_BY}: {user}\n", [], user)
        clone.push(commit, branch)
        clone.follow(branch)
        return _settle(clone, clone.tree(commit).roster, folder)


def join(actor: Actor, url: str, name: str = "") -> Clone:
    """Joining a team twice gives the clone that is there."""
    root, url = actor.workspace.root, remote.checked_url(url)
    with _cloned(root, url) as clone:
        if not clone.branches():
            raise AgentmemError(f"{remote.shown(url)} is empty: `agentmem team create NAME URL` starts a team there")
        tree = clone.tree(clone.follow(clone.git.attempt("symbolic-ref", "--short", "HEAD") or ""), ROSTER)
        if ROSTER not in tree.files:
            raise AgentmemError(f"{remote.shown(url)} is not a team's repository: it has no {ROSTER}")
        team = roster.parse(tree.text(ROSTER))
        for known in clones.clones(root):
            if known.url == url:
                return known
            if team.id and known.state.get("id") == team.id:
                raise AgentmemError(
                    f"you have this team as {known.name}, from {remote.shown(known.url)}:"
                    f" if it has moved, `agentmem team leave {known.name}` first"
                )
        suggested = team.name or url.rstrip("/").removesuffix(".git").replace("\\", "/").rpartition("/")[2]
        return _settle(clone, team, _free_folder(root, name or _safe_name(suggested)))


def warn_of_namesake(clone: Clone, user: str) -> None:
    """Names are taken on trust, and two people's workspaces may well have the same owner, such as `root`."""
    team, emails = clone.tree(clones.MERGED, ROSTER).roster, authors.own_emails(clone.git)
    member = team.members.get(user)
    if member and member.emails and emails and user not in map(team.by_email, emails):
        log.warning(
            f"you are {user} here, but the roster's {user} commits as {member.emails[0]}, and you as {emails[0]}."
            f" If that is someone else, change `owner` in your {layout.CONFIG};"
            f" if it is you, run `agentmem team add {user} --email {emails[0]}`"
        )


def _safe_name(suggested: str) -> str:
    try:
        return layout.checked_name(suggested, "team")
    except AgentmemError:
        return slug(suggested) or "team"


def leave(clone: Clone) -> Path:
    """Move the clone out of recall, and give where it went. The roster is not changed."""
    target = status.aside(clone.folder)
    target.parent.mkdir(exist_ok=True)
    return clone.folder.rename(target)


def _free_folder(root: Path, name: str) -> Path:
    folder = root / layout.TEAMS / layout.checked_name(name.lower(), "team")
    if os.path.lexists(folder):
        raise AgentmemError(f"you have a team called {folder.name} already: choose another name (to join, with --name)")
    return folder


@contextmanager
def _cloned(root: Path, url: str) -> Iterator[Clone]:
    """In a dot folder and with nothing checked out, so that a failure leaves nothing and nothing is recalled early."""
    teams = root / layout.TEAMS
    if not (teams / ".gitignore").exists():
        files.write_atomic(teams / ".gitignore", IGNORE_ALL)
    scratch = Path(tempfile.mkdtemp(prefix=".joining-", dir=teams))
    try:
        options = ("--quiet", "--no-checkout", "--no-local", "--no-tags", "--template=", "--origin=origin")
        remote.call(Git(scratch), url, "clone", *options, "--", url, "clone")
        yield Clone(scratch / "clone")
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _settle(clone: Clone, team: Roster, folder: Path) -> Clone:
    clone.note(id=team.id)
    return Clone(clone.folder.rename(folder))
