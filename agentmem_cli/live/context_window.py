"""How much of the context window is spent, and what the agent is asked when it is nearly full."""

from dataclasses import dataclass

from agentmem_cli.workspace import user

DUE_SHARE = 0.8
USUAL_WINDOWS = (200_000, 1_000_000)

# Its first words mark it as harness text, which is never stored as the user's.
NUDGE = (
    "Pre-compaction memory flush: the context is {share:.0%} full, and its details will soon be summarised away. "
    "Record what a later conversation should know and does not yet: each lasting lesson, decision or constraint with "
    'the agentmem `remember` tool (or `{command} remember "ONE SENTENCE"`), and each procedure that worked with '
    '`log` (or `{command} log "WHAT" --how "COMMAND"`). If there is nothing, say so in a word. Then stop.'
)


@dataclass(frozen=True)
class WindowUsage:
    tokens: int
    window: int
    is_guessed: bool = False

    @classmethod
    def of(cls, tokens: int, window: int = 0) -> "WindowUsage":
        """Where nothing gives the window, it is the smallest usual one that holds the tokens."""
        if window:
            return cls(tokens, window)
        return cls(tokens, next((size for size in USUAL_WINDOWS if tokens <= size), tokens), is_guessed=True)

    @property
    def share(self) -> float:
        return self.tokens / self.window

    @property
    def due(self) -> bool:
        return self.share >= DUE_SHARE

    def to_json(self) -> dict[str, object]:
        figures = {"tokens": self.tokens, "window": self.window, "share": round(self.share, 3), "due": self.due}
        return figures | {"guessed": self.is_guessed}


def is_nudge_on() -> bool:
    return str(user.settings("hooks").get("nudge", "on")).lower() not in ("off", "false", "no", "0")
