"""What there is to distill: a conversation or a log entry, as turns that are each known to be new or not."""

from dataclasses import dataclass
from datetime import UTC, datetime

from agentmem_cli.clients.messages import Message
from agentmem_cli.workspace.assets import Asset
from agentmem_cli.workspace.dates import today
from agentmem_cli.workspace.text import digest

CONTEXT_MESSAGES = 12


@dataclass(frozen=True, slots=True, eq=False)
class Turn:
    """A message of a session, or a paragraph or list item of a log."""

    anchor: str
    message: Message
    mark: str  # what the ledger holds once it is distilled
    new: bool
    label: str = ""  # in a log: its bold label, else the section that it is in


@dataclass(frozen=True, slots=True, eq=False)
class Source:
    """A session, or one entry of a daily log."""

    asset: Asset
    project: str
    task: str
    turns: list[Turn]
    title: str = ""  # of a log entry
    tags: tuple[str, ...] = ()
    abandoned: frozenset[str] = frozenset()  # the anchors of the messages that a rewind left behind

    @property
    def audience(self) -> str:
        """Equal for the sources whose atoms are recalled together."""
        return digest(self.asset.owner, self.asset.agent, self.project)

    @property
    def new_turns(self) -> list[Turn]:
        return [turn for turn in self.turns if turn.new]

    def cite(self, turn: Turn) -> str:
        return f"{self.asset.path}#{turn.anchor}"

    def time_of(self, turn: Turn) -> str:
        """In UTC, so that times from any zone compare as text."""
        return self._moment_of(turn).astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%S")

    def day_of(self, turn: Turn) -> str:
        """The user's local day."""
        return self._moment_of(turn).astimezone().date().isoformat()

    def talk_before(self, turn: Turn) -> list[str]:
        """The last few messages of the person and the assistant, up to this one."""
        earlier = [said.message for said in self.turns[: self.turns.index(turn) + 1]]
        talk = [message.text for message in earlier if message.is_own_words or message.role == "assistant"]
        return talk[-CONTEXT_MESSAGES:]

    def _moment_of(self, turn: Turn) -> datetime:
        return turn.message.moment or datetime.fromisoformat(self.asset.date or today())
