"""How much of the context window is spent."""

from dataclasses import dataclass

DUE_SHARE = 0.8
USUAL_WINDOWS = (200_000, 1_000_000)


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
