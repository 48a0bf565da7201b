"""`memory.live.clients`: connecting clients, and moving memory from and to them. A folder defaults to the current."""

from dataclasses import replace
from pathlib import Path

from agentmem_cli import clients
from agentmem_cli.capture.imports import Imported, import_paths
from agentmem_cli.clients.protocol import Client
from agentmem_cli.connections import connect, doctor, past_conversations
from agentmem_cli.connections.connect import Connection, project_folder
from agentmem_cli.index.handle import WorkspaceHandle
from agentmem_cli.loadout import export
from agentmem_cli.workspace import layout
from agentmem_cli.workspace.progress import Progress

HERE = Path()
SHARED_INSTRUCTIONS = "AGENTS.md"  # the file that most clients read


class Clients:
    def __init__(self, handle: WorkspaceHandle) -> None:
        self._handle = handle

    def connect(
        self, client: str, folder: Path = HERE, *, is_global: bool = False, dry_run: bool = False
    ) -> Connection:
        """Add hooks and the MCP server to a client's settings, for the acting agent, and register the project."""
        return connect.connect(self._handle.actor(), clients.named(client), folder, is_global, dry_run)

    def import_from(self, client: str, folder: Path = HERE, *, progress: Progress | None = None) -> Imported:
        """Import the conversations and the memory that a client has for a project."""
        project = clients.own_workspace(client) or project_folder(folder)
        instructions = past_conversations.instructions(client, project)
        if project == self._handle.workspace.root:  # what lies there is memory already
            instructions.paths.clear()
        with past_conversations.past(self._handle.workspace, client, project) as past:
            report = import_paths(self._handle.actor(), [*instructions.paths, *past.paths], progress)
        for reason, paths in (instructions.left_out | past.left_out).items():
            report.left_out.setdefault(reason, []).extend(paths)
        return report

    def export(
        self, agent: str, folder: Path = HERE, *, client: str | None = None, file: Path | None = None
    ) -> export.Exported:
        """Write an agent's loadout and skills for a client: by default the one whose file is named, or is there."""
        agent, folder = layout.checked_name(agent.lower(), "agent"), project_folder(folder)
        if agent != self._handle.agent:
            self._handle.actor().require_person("export another agent's loadout")
        reader = clients.named(client) if client else _reader_of(file, folder)
        target = file or folder / reader.instructions
        if not target.parent.resolve().is_relative_to(folder):  # Its reader works there, and looks for skills there.
            folder = target.parent.resolve()
        skills = folder / reader.skills
        return replace(self._handle, agent=agent).read(lambda view: export.export(view, target, skills))

    def outdated(self, folder: Path = HERE) -> dict[str, str]:
        """The clients that must be connected again to get every event, each with the command for that."""
        return doctor.outdated_connections(folder)

    def doctor(self, folder: Path = HERE) -> list[doctor.Finding]:
        return [*doctor.of_workspace(self._handle), *doctor.of_machine(folder)]


def _reader_of(file: Path | None, folder: Path) -> Client:
    """The client that reads this file, or without one the instructions that the folder has. AGENTS.md comes first."""
    candidates = sorted(clients.every(), key=lambda client: client.instructions != SHARED_INSTRUCTIONS)
    if file:
        stem = file.name.partition(".")[0]  # CLAUDE.local.md is Claude Code's too
        readers = [client for client in candidates if Path(client.instructions).stem == stem]
    else:
        readers = [client for client in candidates if (folder / client.instructions).exists()]
    return (readers or candidates)[0]
