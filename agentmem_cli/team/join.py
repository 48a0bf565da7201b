"""Creating a team on an empty remote, joining one, and leaving.

A new clone is built in a dot folder, which is not recalled, and renamed into place only when it is complete.
"""

import logging
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from agentmem_cli.errors import AgentmemError
from agentmem_cli.team import authors, clones, hosts, membership, remote, scaffold, status, sync
from agentmem_cli.team.clones import Clone
from agentmem_cli.workspace import files, git_locks, layout, roster
from agentmem_cli.workspace.actor import Actor
from agentmem_cli.workspace.git import Git
from agentmem_cli.workspace.root import IGNORE_ALL
from agentmem_cli.workspace.roster import ROSTER, Member
from agentmem_cli.workspace.text import slug

_STAGING = ".joining-"

log = logging.getLogger("agentmem")


def create(actor: Actor, name: str, url: str, install_from: str = "", email: str = "", handle: str = "") -> Clone:
    root, user, url = actor.workspace.root, actor.viewer.user, remote.checked_url(url)
    for clone in finish_interrupted(actor):
        if (clone.name, clone.url) == (name.lower(), url):
            return clone
    folder = _free_folder(root, name)
    admin = Member(user, "admin", authors.own_emails(Git(root)))
    creator = membership.updated_member(admin, emails=[email] if email else [], handle=handle)
    first_files = scaffold.first_files(folder.name, creator, hosts.host_of(url), install_from)
    with _staged_clone(actor, url) as clone:
        if clone.branches():
            raise AgentmemError(
                f"{remote.without_credentials(url)} is not empty: `agentmem team join` it, or make a new repository"
            )
        branch = clone.history.current_branch()  # An empty clone is on the branch that the remote expects.
        message = f"Start the team {folder.name}\n\n{authors.PROPOSED_BY}: {user}\n"
        commit = clone.commit(first_files, message, [], user)
        clone.update_state(id=clone.tree(commit).roster.id, name=folder.name)
        clone.push(commit, branch)
        clone.set_default_branch(branch)
        return _install(actor, clone)


def join(actor: Actor, url: str, name: str = "") -> Clone:
    """Joining a team twice returns the clone that is there."""
    root, url = actor.workspace.root, remote.checked_url(url)
    finish_interrupted(actor)
    with _staged_clone(actor, url) as clone:
        if not clone.branches():
            raise AgentmemError(
                f"{remote.without_credentials(url)} is empty: `agentmem team create NAME URL` starts a team there"
            )
        tip = clone.set_default_branch(clone.history.current_branch())
        tree = clone.tree(tip, ROSTER)
        if ROSTER not in tree.files and clone.tree(tip, f"{layout.IN_REPO}/{ROSTER}").files:
            raise AgentmemError("that team lives in the code's repository, and needs no joining: work in a clone of it")
        if ROSTER not in tree.files:
            raise AgentmemError(f"{remote.without_credentials(url)} is not a team's repository: it has no {ROSTER}")
        team = roster.parse(tree.text(ROSTER))
        for known in clones.find_all(root):
            if known.url == url:
                sync.sync(known, actor.viewer)
                return known
            if team.id and known.state.get("id") == team.id:
                raise AgentmemError(
                    f"you have this team as {known.name}, from {remote.without_credentials(known.url)}:"
                    f" if it has moved, `agentmem team leave {known.name}` first"
                )
        suggested = team.name or url.rstrip("/").removesuffix(".git").replace("\\", "/").rpartition("/")[2]
        clone.update_state(id=team.id, name=_free_folder(root, name or _safe_name(suggested)).name)
        return _install(actor, clone)


def warn_of_namesake(clone: Clone, user: str) -> None:
    """Nothing verifies a name, and two people's workspaces may well have the same owner, such as `root`."""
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
    """Move the clone out of recall, and return where it went. The roster is not changed."""
    target = status.new_aside_folder(clone.folder)
    target.parent.mkdir(exist_ok=True)
    return clone.folder.rename(target)


def _free_folder(root: Path, name: str) -> Path:
    folder = root / layout.TEAMS / layout.checked_name(name.lower(), "team")
    if os.path.lexists(folder):
        raise AgentmemError(f"you have a team called {folder.name} already: choose another name (to join, with --name)")
    return folder


@contextmanager
def _staged_clone(actor: Actor, url: str) -> Iterator[Clone]:
    teams = actor.workspace.root / layout.TEAMS
    if not (teams / ".gitignore").exists():
        files.write_atomic(teams / ".gitignore", IGNORE_ALL)
    with files.locked(actor.workspace.state / "join.lock", remote.CLONE_TIMEOUT):
        staging = Path(tempfile.mkdtemp(prefix=_STAGING, dir=teams))
        try:
            options = ("--quiet", "--no-checkout", "--no-local", "--no-tags", "--template=", "--origin=origin")
            remote.call(staging, url, "clone", *options, "--", url, "clone")
            yield Clone(staging / "clone")
        finally:
            shutil.rmtree(staging, ignore_errors=True)


def _install(actor: Actor, staged: Clone) -> Clone:
    """Check the clone out, and move it into place. If the checkout fails, its state has the error."""
    folder = _free_folder(actor.workspace.root, staged.state["name"])
    staged = Clone(staged.folder.rename(staged.folder.with_name(folder.name)))  # Messages use the folder's name.
    sync.sync(staged, actor.viewer, fetch=False)
    return Clone(staged.folder.rename(folder))


def finish_interrupted(actor: Actor) -> list[Clone]:
    """Install what a killed `create` or `join` left, if the remote holds that team, and delete the rest."""
    teams = actor.workspace.root / layout.TEAMS
    leftovers = [folder for folder in teams.glob(f"{_STAGING}*") if not folder.is_symlink()]
    installed: list[Clone] = []
    if not leftovers:
        return installed
    # If the lock is held, a live command is using the folder.
    with suppress(files.BusyError), files.locked(actor.workspace.state / "join.lock", timeout=0):
        for staging in leftovers:
            git_locks.wait_for_git(staging)
            for clone in map(Clone, list(staging.glob("*"))):
                if "name" not in clone.state:  # It was killed before it had pushed or checked anything.
                    continue
                try:
                    with clone.locked():
                        clone.fetch()
                    installed.append(_install(actor, clone))
                except AgentmemError as error:
                    log.warning("an interrupted `team create` or `team join` was undone: %s", error)
            shutil.rmtree(staging, ignore_errors=True)
    return installed
