"""`memory.live.clients`: connecting clients, and moving memory from and to them. A folder defaults to the current."""

from dataclasses import replace
from pathlib import Path

from agentmem_cli.capture.importing import Imported, import_paths
from agentmem_cli.live import clients, connecting, doctoring, finding
from agentmem_cli.live.connecting import Connection, project_folder
from agentmem_cli.loadout import exporting
from agentmem_cli.search.gate import Gate
from agentmem_cli.workspace import layout
from agentmem_cli.workspace.progress import Progress

HERE = Path()


class Clients:
    def __init__(self, gate: Gate) -> None:
        self._gate = gate

    def connect(
        self, client: str, folder: Path = HERE, *, is_global: bool = False, dry_run: bool = False
    ) -> Connection:
        """Add hooks and the MCP server to a client's settings, for the acting agent, and register the project."""
        return connecting.connect(self._gate.actor(), clients.named(client), folder, is_global, dry_run)

    def import_from(self, client: str, folder: Path = HERE, *, progress: Progress | None = None) -> Imported:
        """Import the conversations and the memory that a client has for a project."""
        with finding.sources(client, project_folder(folder)) as paths:
            return import_paths(self._gate.actor(), paths, progress)

    def export(
        self, agent: str, folder: Path = HERE, *, client: str | None = None, file: Path | None = None
    ) -> exporting.Exported:
        """Write an agent's loadout and skills for a client: by default the one whose file is named, or is there."""
        agent, folder = layout.checked_name(agent.lower(), "agent"), project_folder(folder)
        if agent != self._gate.agent:
            self._gate.actor().require_person("export another agent's loadout")
        reader = clients.named(client or _reader_of(file, folder))
        target, skills = file or folder / reader.instructions, folder / reader.skills
        return replace(self._gate, agent=agent).read(lambda view: exporting.export(view, target, skills))

    def doctor(self, folder: Path = HERE) -> list[doctoring.Finding]:
        return [*doctoring.of_workspace(self._gate), *doctoring.of_machine(folder)]


def _reader_of(file: Path | None, folder: Path) -> str:
    names = [file.name] if file else [name for name in ("AGENTS.md", "CLAUDE.md") if (folder / name).exists()]
    stem = names[0].partition(".")[0] if names else ""
    return {"CLAUDE": "claude-code", "GEMINI": "gemini"}.get(stem, "codex")
