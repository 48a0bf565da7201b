"""A tenant is a team and a user. The home tenant has the served workspace, and every other gets one of its own."""

import re
import threading
from contextlib import suppress
from functools import lru_cache, partial
from pathlib import Path
from typing import NamedTuple

from agentmem_cli.errors import UsageError
from agentmem_cli.memory import Memory
from agentmem_cli.workspace import layout
from agentmem_cli.workspace.text import digest, slug

DEFAULT_TEAM = "default"
KEPT_OPEN = 16  # Each open workspace holds files open in every worker thread.

_PLAIN = re.compile(r"[a-z0-9][a-z0-9._@-]{0,63}")


class Tenant(NamedTuple):
    """Both names come from `safe_name`, and are the folders of its workspace."""

    team: str
    user: str


def safe_name(given: str) -> str:
    """A folder name for any id. A hashed name holds a `+` and a plain one cannot, so the two never collide."""
    if _PLAIN.fullmatch(given):
        with suppress(UsageError):
            return layout.checked_name(given, "id")
    readable = slug(given.encode("ascii", "ignore").decode(), 24) or "id"
    return f"{readable}+{digest(ascii(given), length=24)}"


class Tenants:
    def __init__(self, served: Memory, data: Path, team: str = DEFAULT_TEAM) -> None:
        self.served, self.team = served, team
        self.home = Tenant(safe_name(team), safe_name(served.user))
        self._folder = data / "workspaces"
        self._opening = threading.Lock()
        self._open = lru_cache(KEPT_OPEN)(partial(Memory.open, agent="", project="", task=""))

    def all(self) -> list[Tenant]:
        folders = (config.parent for config in self._folder.glob(f"[!.]*/*/{layout.CONFIG}"))
        return [self.home, *sorted({Tenant(folder.parent.name, folder.name) for folder in folders} - {self.home})]

    def memory(self, tenant: Tenant, create: bool = False) -> Memory:
        """Only a write creates a workspace. Until then, a tenant reads from a shared empty one."""
        if tenant == self.home:
            return self.served
        root, user = self._folder / tenant.team / tenant.user, tenant.user
        with self._opening:
            if not create and not (root / layout.CONFIG).exists():
                root, user = self._folder / ".empty", "nobody"
            if not (root / layout.CONFIG).exists():
                Memory.init(root, user)
            return self._open(root, user)
