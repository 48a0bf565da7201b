"""What one change costs, without the search index: CPU time of this process and of git, by the number of atoms.

python benchmarks/changes.py [--folder DIR]
"""

import argparse
import os
import resource
import statistics
import subprocess
import tempfile
from pathlib import Path

import corpus

from agentmem_cli import Memory
from agentmem_cli.workspace import frontmatter

SIZES = (200, 20_000)
ROUNDS = 15


def cpu_seconds() -> float:
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


def workspace_with(folder: Path, atoms: int) -> Memory:
    root = folder / str(atoms)
    if not root.exists():
        Memory.init(root, user="asha")
        corpus.write_atoms(root, atoms, "asha")
        git = ["git", "-C", str(root), "-c", "user.name=asha", "-c", "user.email=asha@example.com", "-c", "gc.auto=0"]
        for arguments in (["add", "."], ["commit", "--quiet", "-m", "Add atoms"], ["gc", "--quiet"]):
            subprocess.run([*git, *arguments], check=True)
    return Memory.open(root)


def milliseconds_to_add_an_atom(memory: Memory, full_check: bool) -> float:
    if full_check:
        (memory.root / ".git/agentmem-checked").unlink(missing_ok=True)
    started = cpu_seconds()
    with memory.workspace.change("Add an atom") as change:
        name = os.urandom(4).hex()
        change.write(f"memory/atoms/{name}.md", frontmatter.compose({"id": f"atom-{name}", "version": 1}, "A fact."))
    return (cpu_seconds() - started) * 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, help="where to keep the workspaces between runs")
    with tempfile.TemporaryDirectory() as scratch:
        folder = parser.parse_args().folder or Path(scratch)
        os.environ["AGENTMEM_HOME"] = str(folder / "home")
        memories = [workspace_with(folder, atoms) for atoms in SIZES]
        for label, full_check in (("with the full check for hand edits", True), ("between full checks", False)):
            rounds = [[milliseconds_to_add_an_atom(memory, full_check) for memory in memories] for _ in range(ROUNDS)]
            small, large = map(statistics.median, zip(*rounds, strict=True))
            print(f"{label}: {small:.0f} ms at {SIZES[0]:,} atoms, {large:.0f} ms at {SIZES[1]:,}")


if __name__ == "__main__":
    main()
