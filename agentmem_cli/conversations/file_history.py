"""Why a source file is as it is: the conversations that changed it, and the memories about it."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from agentmem_cli.conversations.outline import Part, parts_of, without_text
from agentmem_cli.errors import NotFoundError
from agentmem_cli.index import session_activity
from agentmem_cli.index.view import LATEST_FIRST, Scope, View
from agentmem_cli.recall.actions import for_action
from agentmem_cli.triggers.action import Action
from agentmem_cli.workspace import kinds
from agentmem_cli.workspace.assets import Asset
from agentmem_cli.workspace.standing import is_rule


@dataclass(frozen=True, slots=True)
class FileChange:
    conversation: Asset
    parts: list[Part]  # those in which the file was changed

    def to_json(self) -> dict[str, Any]:
        return without_text(self.conversation) | {"parts": [part.to_json() for part in self.parts]}


@dataclass(frozen=True, slots=True)
class FileHistory:
    path: str
    conversations: list[FileChange]  # the latest first
    memories: list[Asset]  # rules first

    def to_json(self) -> dict[str, Any]:
        return {
            "path": self.path,
            "conversations": [change.to_json() for change in self.conversations],
            "memories": [memory.to_json() for memory in self.memories],
        }


def file_history(view: View, typed: str, here: Path, attached: list[Asset]) -> FileHistory:
    """`attached` are the memories that the code graph ties to the file."""
    path = session_activity.as_recorded(typed, here)
    conversations = view.first(Scope(["session"], file=path), None, LATEST_FIRST) if path else []
    changes = [FileChange(conversation, _parts_changing(conversation, path)) for conversation in conversations]
    is_file = bool(path) and (path.startswith(session_activity.FROM_TOP) or (here / typed).exists())
    naming = _naming(view, path) if is_file or changes or re.search(r"[./]\w", path) else []
    if not is_file and not changes and not naming:
        raise NotFoundError(
            f"nothing is called {typed!r}, and no conversation changed such a file: `agentmem list --all` shows the ids"
        )
    bearing = [match.asset for match in for_action(view, Action(here, changed=[typed]))]
    memories = {memory.path: memory for memory in (*bearing, *attached, *naming)}
    by_standing = sorted(memories.values(), key=lambda memory: not is_rule(memory))
    return FileHistory(path.removeprefix(session_activity.FROM_TOP) or ".", changes, by_standing)


def _parts_changing(conversation: Asset, path: str) -> list[Part]:
    def is_changed_in(part: Part) -> bool:
        return any(
            session_activity.is_named(path, *names) for names in session_activity.names_of(conversation, part.files)
        )

    return list(filter(is_changed_in, parts_of([conversation])))


def _naming(view: View, path: str) -> list[Asset]:
    """The advice whose text has this path, and not merely a longer one that holds it."""
    name = path.removeprefix(session_activity.FROM_TOP)
    before = r"(?<![\w./-])(?:\./)?" if path.startswith(session_activity.FROM_TOP) else r"(?<![\w.-])"
    whole = re.compile(rf"{before}{re.escape(name)}(?![\w-]|\.\w)")
    advice = view.containing(Scope(kinds.having(kinds.Trait.ADVICE)), [name]) if re.search(r"[./]", name) else []
    return [asset for asset in advice if whole.search(asset.text)]
