import itertools

import pytest


@pytest.fixture
def tell(memory, chat):
    """Import a chat and distill it. Gives the report."""
    numbers = itertools.count()

    def tell(*turns, date="2026-02-02", through=None):
        through = through or memory
        through.import_(chat(f"chat-{next(numbers)}", *turns, date=date))
        return through.distill()

    return tell


@pytest.fixture
def atoms(memory):
    """The texts of the atoms with a status, in every project."""

    def atoms(status="active"):
        found = memory.list(kinds="atom", all=True, all_projects=True)
        return sorted(atom.text.strip() for atom in found if atom.status == status)

    return atoms
