"""Team memory for AI coding agents, in plain, git-versioned markdown."""

from importlib import import_module
from typing import TYPE_CHECKING

from agentmem_cli import old_paths
from agentmem_cli.errors import AgentmemError as AgentmemError

__version__ = "0.2.0"

old_paths.install()

if TYPE_CHECKING:
    from agentmem_cli.public import *  # noqa: F403
else:

    def __getattr__(name):
        """Import a public type on first use, so that a hook with nothing to do exits at once."""
        if name == "Memory":  # most programs need no other, and loading them all takes several times as long
            return import_module("agentmem_cli.memory").Memory
        if name == "__all__":
            return [*import_module("agentmem_cli.public").__all__, "__version__"]
        if name[:1].isupper() and name in __getattr__("__all__"):  # Python asks for submodules here too
            return getattr(import_module("agentmem_cli.public"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
