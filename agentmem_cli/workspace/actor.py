"""Who is at work, in which workspace, and on what."""

from dataclasses import dataclass

from agentmem_cli.errors import DeniedError, UsageError
from agentmem_cli.workspace import limits
from agentmem_cli.workspace.access import Viewer
from agentmem_cli.workspace.dates import today
from agentmem_cli.workspace.fence import without_recalled
from agentmem_cli.workspace.redaction import redact
from agentmem_cli.workspace.root import Workspace
from agentmem_cli.workspace.text import unix_lines


@dataclass(frozen=True)
class Actor:
    workspace: Workspace
    viewer: Viewer
    project: str = ""
    task: str = ""

    def new_fields(self, asset_id: str, kind: str, **more: object) -> dict[str, object]:
        """The frontmatter of an asset that this actor makes. Empty values are left out."""
        fields = {"id": asset_id, "kind": kind, "type": None, "owner": self.viewer.user}  # `type` holds its place
        fields |= {"agent": self.viewer.named_agent, "project": self.project, "task": self.task}
        defaults = {"version": 1, "status": "active", "visibility": "private", "date": today()}
        return {key: value for key, value in {**fields, **defaults, **more}.items() if value}

    def require_person(self, action: str) -> None:
        if self.viewer.agent:
            raise DeniedError(f"an agent cannot {action}: run this yourself, without --agent")


def storable(text: str) -> str:
    """Text that a person or an agent hands us, as it may be written."""
    if len(text) > limits.TEXT_CHARACTERS:
        raise UsageError(f"the text is longer than {limits.TEXT_CHARACTERS:,} characters: save it as a note instead")
    return redact(without_recalled(unix_lines(text).replace("\0", ""))).strip()
