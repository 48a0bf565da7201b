"""Carrying a conversation on: in its own client, or from a hand-over in any other."""

import os
import re
import shlex
from collections.abc import Container
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from agentmem_cli import clients
from agentmem_cli.conversations.handover import handover
from agentmem_cli.conversations.outline import outline, without_text
from agentmem_cli.errors import AgentmemError, NotFoundError
from agentmem_cli.index.view import Scope, View
from agentmem_cli.workspace.assets import Asset
from agentmem_cli.workspace.worktrees import worktree_at

RECENT = 50  # the conversations among which the latest is looked for

# An id goes into a command and into a glob, and comes from a file that anyone may have written.
_PLAIN_ID = re.compile(r"\w[\w.:-]{0,200}", re.A)


@dataclass(frozen=True, slots=True)
class Resumption:
    conversation: Asset
    command: str  # for a shell; "" if its client cannot reopen it here
    why_no_command: str
    handover: str

    def to_json(self) -> dict[str, Any]:
        own = {"command": self.command or None, "why_no_command": self.why_no_command or None}
        return without_text(self.conversation) | own | {"handover": self.handover}


class _Reopening(NamedTuple):
    command: str = ""
    why_not: str = ""


def resume(view: View, conversation: Asset, here: Path | None) -> Resumption:
    found = outline(view, conversation)
    return Resumption(found.conversation, *_reopening(found.conversation, here), handover(found))


def latest(view: View, here: Path | None, under_way: Container[str]) -> Asset:
    """The last one to end, on the branch that is checked out if it has any. A subagent's does not count."""
    branch = worktree_at(here).branch
    for scope in (Scope(["session"], branch=branch), Scope(["session"])):
        recent = view.first(scope, RECENT, ["-ended", "-date"])
        parents = tuple(f"{_id_of(conversation)}-" for conversation in recent)
        for conversation in recent:
            is_subagent = conversation.fields.get("client") != "plain" and _id_of(conversation).startswith(parents)
            if not is_subagent and _id_of(conversation) not in under_way:
                return conversation
    where = " in this project" if view.project else ""
    raise NotFoundError(f"there is no earlier conversation{where}: `agentmem import --from CLIENT` brings in past ones")


def _id_of(conversation: Asset) -> str:
    return str(conversation.fields.get("session") or conversation.name)


def _reopening(conversation: Asset, here: Path | None) -> _Reopening:
    client = clients.find(str(conversation.fields.get("client") or ""))
    if client is None or not _PLAIN_ID.fullmatch(_id_of(conversation)):
        return _Reopening(why_not="It did not come from a client that can reopen it.")
    folder = str(conversation.fields.get("folder") or here or Path.cwd())  # the first release recorded none
    if not os.path.isabs(folder) or not os.path.isdir(folder):
        return _Reopening(why_not=f"Its folder, {folder}, is not on this machine.")
    try:
        words = client.resume_command(_id_of(conversation), folder)
    except AgentmemError as error:
        return _Reopening(why_not=f"{client.title} could not be asked for it: {error}.")
    if not words:
        return _Reopening(why_not=f"{client.title} has no transcript of it that it can reopen on this machine.")
    move = "" if here and os.path.samefile(folder, here) else f"cd {shlex.quote(folder)} && "
    return _Reopening(move + shlex.join(words))
