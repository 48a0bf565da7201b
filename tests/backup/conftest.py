"""Asha's laptop and desktop: two workspaces, and a bare repository between them."""

import pytest

from agentmem_cli import Memory


@pytest.fixture
def remote(tmp_path, git):
    git(tmp_path, "init", "--bare", "remote.git")
    return tmp_path / "remote.git"


@pytest.fixture
def laptop(memory, remote):
    memory.backup.set(str(remote))
    return memory


@pytest.fixture
def second_machine(laptop, remote, tmp_path):
    def second_machine():
        laptop.backup.run()
        return Memory.from_backup(str(remote), tmp_path / "desktop")

    return second_machine


@pytest.fixture
def tell(chat):
    """Say things in a new conversation, and distill it."""
    days = iter(range(1, 29))

    def tell(machine, *statements):
        day = next(days)
        turns = [turn for statement in statements for turn in (statement, "Noted.")]
        machine.import_(chat(f"chat-{day}", *turns, date=f"2026-02-{day:02}"))
        machine.distill()

    return tell


@pytest.fixture
def everything_in(git):
    """The names and contents of all that a repository's history holds."""
    return lambda repository: git(repository, "log", "--all", "--patch", "--text")
