import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from agentmem_cli.cli import output
from agentmem_cli.errors import AgentmemError
from agentmem_cli.workspace.templates import shipped

QUESTION = "webhook restart duplicate payouts"


def command() -> None:
    """Watch Monday's lesson reach Tuesday's agent, in a temporary copy of the example workspace."""
    with tempfile.TemporaryDirectory(prefix="agentmem-demo-", ignore_cleanup_errors=True) as folder:
        sandbox = _Sandbox(Path(folder))
        sandbox.run("init", "workspace")

        _narrate("Monday. Asha and her builder agent close an incident.")
        sandbox.show("--agent", "builder", "import", "monday.jsonl")
        sandbox.show("--agent", "builder", "distill")

        _narrate("Tuesday. A new conversation, and the builder asks what it once knew.")
        sandbox.show("--agent", "builder", "search", QUESTION, "--limit", "3")
        hits = json.loads(sandbox.run("search", QUESTION, "--kind", "atom", "--limit", "3", "--json"))
        lessons = [hit["id"] for hit in hits]
        sandbox.show("why", lessons[0])

        _narrate("Memory is private until someone decides otherwise: to another agent, and to another user.")
        sandbox.show("--agent", "reviewer", "search", QUESTION)
        sandbox.show("--user", "ravi", "search", QUESTION)

        _narrate("Asha equips the reviewer. This is what it now starts each conversation with.")
        sandbox.show("equip", "reviewer", *lessons)
        sandbox.show("equip", "reviewer")

    _narrate("That took no key, model or server, and the copy is gone. `agentmem init` starts your own.")


def _narrate(text: str) -> None:
    output.out(("\n# " + text, "bold"))


class _Sandbox:
    """Real commands in a home of their own, so that the user's settings play no part and are not touched."""

    def __init__(self, folder: Path) -> None:
        shutil.copytree(shipped("examples"), folder, dirs_exist_ok=True)
        self._folder = folder
        self._env = {name: value for name, value in os.environ.items() if not name.startswith(("AGENTMEM_", "XDG_"))}
        self._env |= {"AGENTMEM_HOME": str(folder / "home"), "AGENTMEM_WORKSPACE": str(folder / "workspace")}
        self._env |= {"AGENTMEM_BACKGROUND": "off", "GIT_CEILING_DIRECTORIES": str(folder)}

    def show(self, *arguments: str) -> None:
        output.out((f"\n$ agentmem {shlex.join(arguments)}", "green"))
        sys.stdout.flush()
        self.run(*arguments, shown=True)

    def run(self, *arguments: str, shown: bool = False) -> str:
        done = subprocess.run(
            [sys.executable, "-P", "-m", "agentmem_cli", *arguments],
            cwd=self._folder,
            env=self._env,
            stdin=subprocess.DEVNULL,
            stdout=None if shown and sys.stdout.isatty() else subprocess.PIPE,
            stderr=subprocess.STDOUT if shown else subprocess.PIPE,
            encoding="utf-8",
        )
        if shown and done.stdout:
            output.out(done.stdout.rstrip())
        if done.returncode:
            raise AgentmemError(f"the demo stopped at `agentmem {shlex.join(arguments)}` {done.stderr or ''}".strip())
        return done.stdout
