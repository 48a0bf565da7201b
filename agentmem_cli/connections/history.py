"""`import --from CLIENT`: the past conversations and the memory that a client has for a project."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from agentmem_cli import clients
from agentmem_cli.errors import UsageError
from agentmem_cli.workspace import registry

# Tools that cannot be connected, but whose rules in a project can be imported.
RULES_OF_OTHER_TOOLS = {"cursor": (".cursorrules", ".cursor/rules"), "cline": (".clinerules", "memory-bank")}


@contextmanager
def sources(name: str, project: Path) -> Iterator[list[Path]]:
    """Files and folders to import, which last as long as the context."""
    client = clients.find(name)
    if client:
        with TemporaryDirectory(prefix="agentmem-") as scratch:
            history = client.history(project, partial(_belongs_to, project), Path(scratch))
            yield [*_existing(project, client.instructions, *client.other_instructions), *history]
    elif name in RULES_OF_OTHER_TOOLS:
        yield _existing(project, *RULES_OF_OTHER_TOOLS[name])
    else:
        choices = ", ".join([*clients.NAMES, *RULES_OF_OTHER_TOOLS])
        raise UsageError(f"cannot import from {name!r}: choose from {choices}")


def _existing(project: Path, *names: str) -> list[Path]:
    """Links that lead out of the project are left out: one that came with a clone may lead anywhere."""
    paths = [project / name for name in names]
    return [path for path in paths if path.exists() and path.resolve().is_relative_to(project)]


def _belongs_to(project: Path, cwd: str) -> bool:
    """Clones and worktrees are the same project. A folder that is gone counts by where it was."""
    folder = Path(cwd)
    if not folder.is_absolute():
        return False
    if not folder.is_dir():
        return folder.is_relative_to(project)
    return registry.project_key(folder) == registry.project_key(project)
