"""A team's team.yaml: who is in it, and in which role."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from agentmem_cli.errors import BrokenFileError
from agentmem_cli.workspace import layout, merged, walking, yamltext
from agentmem_cli.workspace.config import check_format
from agentmem_cli.workspace.user import parse_settings, read_settings

ROSTER = "team.yaml"
ROLES = ("admin", "reviewer", "member")


@dataclass(frozen=True, slots=True)
class Member:
    id: str
    role: str = "member"
    emails: tuple[str, ...] = ()
    handle: str = ""


@dataclass(frozen=True, slots=True)
class Roster:
    id: str = ""
    members: dict[str, Member] = field(default_factory=dict)
    name: str = ""  # what a joiner's clone is called, unless they choose

    def role_of(self, user: str) -> str | None:
        return self.members[user].role if user in self.members else None

    def with_role(self, *roles: str) -> list[Member]:
        return [member for member in self.members.values() if member.role in roles]

    def by_email(self, email: str) -> str:
        """The member who commits with this address, which may be the one that a git host makes from a handle."""
        email = email.lower()
        for member in self.members.values():
            if email in member.emails:
                return member.id
        mailbox, _, host = email.partition("@")
        if host.startswith("users.noreply."):  # NUMBER+HANDLE@users.noreply.HOST
            return self.by_handle(mailbox.rpartition("+")[2])
        return ""

    def by_handle(self, handle: str) -> str:
        for member in self.members.values():
            if handle and member.handle.lower() == handle.lower():
                return member.id
        return ""


def parse(text: str, path: str = ROSTER) -> Roster:
    fields = yamltext.lower_keys(parse_settings(text, path))
    check_format(fields, path)
    entries = fields.get("members") or []
    if not isinstance(entries, list):
        raise BrokenFileError(path, 1, "`members` must be a list")
    members = [parse_member(entry, path) for entry in entries]
    by_id = {member.id: member for member in members}
    if len(by_id) < len(members):
        raise BrokenFileError(path, 1, "a member is listed twice")
    return Roster(str(fields.get("id") or ""), by_id, str(fields.get("name") or ""))


def parse_member(entry: object, path: str = ROSTER) -> Member:
    fields = yamltext.lower_keys(entry) if isinstance(entry, dict) else {"id": entry}
    role = str(fields.get("role") or "member").strip().lower()
    if not isinstance(fields.get("id"), str | int) or role not in ROLES:
        raise BrokenFileError(path, 1, f"each member needs an `id`, and a `role` among {', '.join(ROLES)}")
    emails = tuple(email.lower() for email in yamltext.as_list(fields.get("emails")) or [])
    return Member(str(fields["id"]).strip().lower(), role, emails, str(fields.get("handle") or "").lstrip("@"))


def read_all(root: Path) -> tuple[dict[str, Roster], list[str]]:
    """The rosters of a workspace's teams by name, and what is wrong with the others, which then have no members."""
    rosters, problems = {}, []
    for folder in folders(root):
        synced = folder / merged.RECORDS / ROSTER  # not the work tree's, which may have been edited
        file = synced if synced.is_file() else folder / ROSTER
        if file.is_file() and not file.is_symlink():
            try:
                rosters[folder.name] = parse(read_settings(file), f"{layout.TEAMS}/{folder.name}/{ROSTER}")
            except BrokenFileError as problem:
                problems.append(str(problem))
    return rosters, problems


def folders(root: Path) -> list[Path]:
    """The folder of each of a workspace's teams."""
    return sorted(folder for folder in (root / layout.TEAMS).glob("[!.]*") if _is_a_teams(root, folder))


def files_of_no_team(root: Path) -> list[str]:
    """An adopted vault may have a `teams/` of its own. These are its files, by their paths in the workspace."""
    teams = {folder.name for folder in folders(root)}
    paths = walking.list_files(root / layout.TEAMS, skip=lambda folder: folder in teams or walking.is_clutter(folder))
    return sorted(f"{layout.TEAMS}/{path}" for path in paths if "/." not in f"/{path}")


def _is_a_teams(root: Path, folder: Path) -> bool:
    marks = (folder / ROSTER, folder / ".git", root / merged.mirror_manifest(folder.name))
    return folder.is_dir() and any(map(os.path.lexists, marks))
