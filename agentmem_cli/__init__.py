"""Team memory for AI coding agents, in plain, git-versioned markdown."""

from typing import TYPE_CHECKING

from agentmem_cli import old_paths
from agentmem_cli.errors import AgentmemError

if TYPE_CHECKING:
    from agentmem_cli.memory import Memory

__version__ = "0.1.0"
__all__ = ["AgentmemError", "Memory", "__version__"]

old_paths.install()


def __getattr__(name: str) -> object:
    # Imported on first use, so that a hook with nothing to do exits at once.
    if name == "Memory":
        from agentmem_cli.memory import Memory

        return Memory
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
