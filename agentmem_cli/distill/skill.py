"""The Agent Skill that teaches an agent to distill by itself."""

from pathlib import Path

from agentmem_cli.clients.protocol import Client
from agentmem_cli.errors import UsageError
from agentmem_cli.workspace.files import write_atomic

SKILL = Path(__file__).with_name("agentmem-distill") / "SKILL.md"


def install(client: Client) -> Path:
    """Among the user's own skills: it is the same for every project, and no business of their teammates."""
    folder = client.users_folder()
    if folder is None:
        raise UsageError(f"{client.title} has no folder for your own skills: copy {SKILL.parent} to {client.skills}")
    file = folder / "skills" / SKILL.parent.name / SKILL.name
    write_atomic(file, SKILL.read_bytes())
    return file
