"""Whatever a release made public keeps working. Additions pass, and removals fail.

Each folder of tests/releases/ was recorded from that release by `python -m scripts.surface`. Never record one again.
"""

import inspect
from pathlib import Path

import pytest
import yaml

from scripts.surface import commands, library

RELEASES = sorted((Path(__file__).parent / "releases").iterdir())
LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def recorded(request):
    return lambda part: yaml.load((request.param / f"{part}.yaml").read_text(encoding="utf-8"), LOADER)


def test_the_library_keeps_its_types_paths_and_signatures(recorded):
    assert list(library.breaks(recorded("library"))) == []


def test_the_command_line_keeps_its_commands_and_flags(recorded):
    assert list(commands.breaks(recorded("commands"))) == []


@pytest.mark.parametrize(
    ("today", "is_broken"),
    [
        (lambda text, limit=10, *, tags=(): None, False),
        (lambda text, limit=10, added=None, *, tags=(), branch="": None, False),
        (lambda text, limit=10, tags=(): None, False),
        (lambda text, limit=10: None, True),
        (lambda query, limit=10, *, tags=(): None, True),
        (lambda text, added=None, limit=10, *, tags=(): None, True),
        (lambda text, *, limit=10, tags=(): None, True),
        (lambda text, limit=5, *, tags=(): None, True),
        (lambda text, limit=10, *, tags: None, True),
        (lambda text, limit=10, *, tags=(), added: None, True),
    ],
)
def test_a_signature_may_only_grow(today, is_broken):
    released = inspect.signature(lambda text, limit=10, *, tags=(): None)
    assert any(library.signature_breaks(released, inspect.signature(today))) == is_broken


@pytest.mark.parametrize(
    ("part", "record"),
    [
        (library, {"agentmem_cli.nowhere.Hit": {}}),
        (library, {"agentmem_cli.memory.Memory": {"recite": "()"}}),
        (library, {"agentmem_cli.memory.Memory": {"status": "attribute"}}),
        (library, {"agentmem_cli.memory.Memory": {"show": "(reference) -> agentmem_cli.memory.Status"}}),
        (library, {"agentmem_cli.errors.UsageError": {"(bases)": ["builtins.OSError"]}}),
        (commands, {"agentmem recite": {}}),
        (commands, {"agentmem show": {"argument 1": "value required", "--aloud": "switch"}}),
        (commands, {"agentmem show": {"argument 1": "value"}}),
    ],
)
def test_a_removal_is_noticed(part, record):
    assert len(list(part.breaks(record))) == 1
