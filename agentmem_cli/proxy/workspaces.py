"""The memory behind the proxy. It is opened when it is needed, so that a broken workspace can be mended meanwhile."""

import os
import threading
from collections.abc import Mapping
from pathlib import Path

from agentmem_cli.errors import AgentmemError
from agentmem_cli.memory import Memory
from agentmem_cli.proxy.conversations import ProxiedConversation
from agentmem_cli.proxy.routing import RequestOptions
from agentmem_cli.workspace import layout, projects, registry
from agentmem_cli.workspace.access import DEFAULT_AGENT
from agentmem_cli.workspace.root import Workspace
from agentmem_cli.workspace.text import digest


class Workspaces:
    def __init__(self, chosen: Mapping[str, str]) -> None:
        """`chosen` holds the global options, which stand for what a request does not say."""
        names = ("workspace", "user", "agent", "project", "task")
        self._default = {name: chosen.get(name) or os.environ.get(f"AGENTMEM_{name.upper()}", "") for name in names}
        if self._default["workspace"]:
            self._default["workspace"] = str(Path(self._default["workspace"]).expanduser().resolve())
        self._folder = Path.cwd()
        self._opened: dict[Path, tuple[int, Memory]] = {}
        self._lock = threading.Lock()

    def agent(self, options: RequestOptions) -> str:
        return (options.agent or self._default["agent"] or DEFAULT_AGENT).lower()

    def scope(self, options: RequestOptions) -> str:
        """Keeps different identities' conversations apart. It reads no workspace, so it holds while one is broken."""
        default = self._default
        told = (self.agent(options), options.project or default["project"], options.task or default["task"])
        return digest(default["workspace"], default["user"].lower(), *told)

    def choose(self, options: RequestOptions, client_folder: str = "") -> Memory:
        """For a new conversation: the workspace that a command would use where the client works."""
        default = self._default
        folder = Path(client_folder) if os.path.isabs(client_folder) and os.path.isdir(client_folder) else self._folder
        project = options.project or default["project"]
        if os.path.isabs(project) and os.path.isdir(project):
            folder, project = Path(project), projects.project_of(Path(project)) or project
        memory = self._open(Workspace.find(default["workspace"], folder, project).root)
        return memory.as_(
            user=default["user"],
            agent=self.agent(options),
            project=project or memory.workspace.project_at(folder),
            task=options.task or default["task"],
        ).at(folder)

    def of(self, conversation: ProxiedConversation) -> Memory:
        memory = self._open(Path(conversation.workspace))
        return memory.as_(
            user=conversation.user, agent=conversation.agent, project=conversation.project, task=conversation.task
        ).at(None)

    def _open(self, root: Path) -> Memory:
        if not registry.is_registered(root):
            raise AgentmemError(f"{root} is not registered, so the proxy leaves it alone: run `agentmem init {root}`")
        stamp = (root / layout.CONFIG).stat().st_mtime_ns
        with self._lock:
            if root not in self._opened or self._opened[root][0] != stamp:
                self._opened[root] = stamp, Memory.open(root, "", "", project="", task="")
            return self._opened[root][1]
