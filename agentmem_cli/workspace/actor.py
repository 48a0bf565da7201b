"""Who is at work, in which workspace, and on what."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache

from agentmem_cli.errors import DeniedError, UsageError
from agentmem_cli.workspace import limits
from agentmem_cli.workspace.access import Viewer
from agentmem_cli.workspace.dates import today
from agentmem_cli.workspace.fence import without_recalled
from agentmem_cli.workspace.root import Workspace
from agentmem_cli.workspace.standing import WRITTEN_BY
from agentmem_cli.workspace.text import unix_lines


@dataclass(frozen=True)
class Actor:
    workspace: Workspace
    viewer: Viewer
    project: str = ""
    task: str = ""
    in_agent_shell: bool = False  # the command was run by an agent, which sees all that its user does

    @property
    def is_agent(self) -> bool:
        return bool(self.viewer.agent) or self.in_agent_shell

    @property
    def authorship(self) -> dict[str, object]:
        """The field that keeps what an agent writes a note."""
        return {WRITTEN_BY: "agent"} if self.is_agent else {}

    def new_fields(self, asset_id: str, kind: str, **more: object) -> dict[str, object]:
        """The frontmatter of an asset that this actor makes. Empty values are left out."""
        fields = {"id": asset_id, "kind": kind, "type": None, "owner": self.viewer.user}  # `type` holds its place
        fields |= {"agent": self.viewer.named_agent, "project": self.project, "task": self.task}
        defaults = {"version": 1, "status": "active", "visibility": "private", "date": today()}
        return {key: value for key, value in {**fields, **defaults, **more}.items() if value}

    def require_person(self, action: str) -> None:
        if self.viewer.agent:
            raise DeniedError(f"an agent cannot {action}: run this yourself, without --agent")

    def require_own_hand(self, action: str) -> None:
        """For what gives a memory a person's authority, which an agent's shell cannot do either."""
        self.require_person(action)
        if self.in_agent_shell:
            raise DeniedError(f"an agent cannot {action}: run this in your own terminal, or use the Hub")


def storable(text: str) -> str:
    """Text that a person or an agent hands us, as it may be written."""
    from agentmem_cli.workspace.redaction import redact  # a search or a prompt hook stores nothing

    if len(text) > limits.TEXT_CHARACTERS:
        raise UsageError(f"the text is longer than {limits.TEXT_CHARACTERS:,} characters: save it as a note instead")
    return redact(without_recalled(unix_lines(text).replace("\0", ""))).strip()


def storable_among(texts: Iterable[str]) -> Callable[[str], str]:
    """`storable` for the fields of one entry. A secret that any of them gives away is removed from all."""
    from agentmem_cli.workspace import redaction

    storable_once = cache(storable)  # looking for secrets is slow
    with redaction.collecting() as secrets:
        for text in texts:
            storable_once(text)

    def clean(text: str) -> str:
        cleaned = storable_once(text)
        return redaction.replaced(cleaned, redaction.find_repeats(cleaned, secrets))

    return clean
