"""Failures that a user can mend. Each message is one line that says what to do."""

from collections.abc import Iterator
from contextlib import contextmanager


class AgentmemError(Exception):
    """An expected failure."""


class UsageError(AgentmemError):
    """An argument that can never be right, whatever the workspace holds."""


class NotFoundError(AgentmemError):
    """No such asset, or none that the viewer may see: the two are never told apart."""


class DeniedError(AgentmemError):
    """The viewer may see the asset, but may not do this to it."""


class ConflictError(AgentmemError):
    """The asset has changed since the caller read it."""


class BrokenFileError(AgentmemError):
    """A file that cannot be understood, and so is never rewritten."""

    def __init__(self, path: str, line: int, reason: str) -> None:
        super().__init__(f"{path}:{line}: {reason}")
        self.path, self.line, self.reason = path, line, reason


class MissingExtraError(AgentmemError):
    """An optional dependency is not installed."""


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Wrap the imports of an optional dependency, to name the extra that brings it."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f"this needs the `{extra}` extra ({error.name} is missing): reinstall agentmem with [{extra}] or [all]"
        ) from error
