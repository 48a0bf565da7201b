"""Proposing a change to the roster."""

import re
from collections.abc import Sequence
from dataclasses import replace

from agentmem_cli.errors import AgentmemError, NotFoundError, UsageError
from agentmem_cli.team import amendments, authors, propose, scaffold
from agentmem_cli.team.propose import Base, Preview
from agentmem_cli.team.trees import Edits
from agentmem_cli.workspace import layout
from agentmem_cli.workspace.roster import ROLES, ROSTER, Member

_EMAIL = re.compile(r"[\w.+'-]++@[\w.-]++")
_HANDLE = re.compile(r"[\w.-]*+")


def updated_member(known: Member, role: str = "", emails: Sequence[str] = (), handle: str = "") -> Member:
    """What is not given stays as it was. Addresses are added to the known ones."""
    handle = handle.removeprefix("@")
    if role and role.lower() not in ROLES:
        raise UsageError(f"--role must be one of {', '.join(ROLES)}")
    if not all(map(_EMAIL.fullmatch, emails)) or not _HANDLE.fullmatch(handle):
        raise UsageError("--email takes an address, and --handle a login on the git host")
    addresses = tuple(dict.fromkeys([*known.emails, *map(str.lower, emails)]))
    return replace(known, role=role.lower() or known.role, emails=addresses, handle=handle or known.handle)


def add(base: Base, users: Sequence[str], role: str = "", emails: Sequence[str] = (), handle: str = "") -> Preview:
    """Someone who is not on the roster may propose this too: that is how they ask to be let in."""
    if len(users) > 1 and (emails or handle):
        raise UsageError("--email and --handle describe one user: add them one at a time")
    known = _members(base)
    members = {user: updated_member(known.get(user, Member(user)), role, emails, handle) for user in _names(users)}
    own = members.get(base.viewer.user)
    if own and not own.emails:
        members[own.id] = replace(own, emails=authors.own_emails(base.clone.git))
    changed = {user: new for user, new in members.items() if new != known.get(user)}
    return propose.preview(base, scaffold.with_members(base.tree, changed) if changed else {})


def remove(base: Base, users: Sequence[str], transfer_to: str = "") -> Preview:
    """They leave every ACL too, and with `transfer_to` what they own gets a new owner."""
    base.require_member()
    leaving, heir, known = _names(users), transfer_to.lower(), _members(base)
    for user in filter(None, [*leaving, heir]):
        if user not in known:
            raise NotFoundError(f"{user} is not on the roster of {base.clone.name}")
    if heir in leaving:
        raise UsageError("--transfer-to must name someone who stays")
    edits: Edits = scaffold.with_members(base.tree, dict.fromkeys(leaving))
    subjects = {f"user:{user}" for user in leaving}
    for path, asset in base.tree.assets.items():
        fields: dict[str, object] = {"owner": heir} if heir and asset.owner in leaving else {}
        if subjects & set(asset.acl):
            # Write the visibility out: without it, a file whose ACL is now empty would be open to the whole team.
            fields |= {"visibility": asset.visibility, "acl": [one for one in asset.acl if one not in subjects] or None}
        if fields and not asset.problem:
            edits |= amendments.amend(base.tree, path, fields)
    stays_owner = not heir and any(asset.owner in leaving for asset in base.tree.assets.values())
    note = "They stay the owner of what they shared, and so can still read that: --transfer-to USER hands it over."
    return propose.preview(base, edits, [note] if stays_owner else [])


def _names(users: Sequence[str]) -> list[str]:
    if not users:
        raise UsageError("name at least one user")
    return [layout.checked_name(user.lower(), "user") for user in users]


def _members(base: Base) -> dict[str, Member]:
    if not base.tree.roster.members:
        raise AgentmemError(f"the {ROSTER} of {base.clone.name} is missing or broken: mend it with git first")
    return base.tree.roster.members
