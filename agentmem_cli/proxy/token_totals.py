"""What memory costs: the tokens that the proxy added, beside what the provider counted."""

from collections.abc import Mapping
from dataclasses import asdict, astuple, dataclass, fields
from pathlib import Path

from agentmem_cli.clients.records import mapping
from agentmem_cli.proxy.conversations import folder
from agentmem_cli.workspace.files import locked, read_state, write_state
from agentmem_cli.workspace.text import counted


@dataclass(frozen=True)
class TokenTotals:
    requests: int = 0
    injected_tokens: int = 0  # our estimate; the rest is the provider's count
    input_tokens: int = 0  # those read from or written to the cache included
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0

    def __add__(self, other: "TokenTotals") -> "TokenTotals":
        return TokenTotals(*(ours + theirs for ours, theirs in zip(astuple(self), astuple(other), strict=True)))

    def __str__(self) -> str:
        return f"{counted(self.requests, 'request')}, {self.tokens}"

    @property
    def tokens(self) -> str:
        return (
            f"{self.injected_tokens:,} tokens injected, {self.input_tokens:,} in "
            f"({self.cache_read_tokens:,} cached), {self.output_tokens:,} out"
        )


def totals(workspace: Path | str) -> TokenTotals:
    """All that has gone through the proxy for a workspace."""
    return _parsed(read_state(folder() / "usage.json").get(str(workspace)))


def add(by_workspace: Mapping[str, TokenTotals]) -> None:
    with locked(folder() / "usage.lock", 10):
        stored = read_state(folder() / "usage.json")
        stored |= {root: asdict(_parsed(stored.get(root)) + more) for root, more in by_workspace.items()}
        write_state(folder() / "usage.json", stored)


def _parsed(stored: object) -> TokenTotals:
    counts = (mapping(stored).get(field.name) for field in fields(TokenTotals))
    return TokenTotals(*(count if isinstance(count, int) else 0 for count in counts))
