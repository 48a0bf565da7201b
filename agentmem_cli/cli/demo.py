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
        stage = _Stage(Path(folder))
        stage.run("init", "workspace")

        _scene("Monday. Asha and her builder agent close an incident.")
        stage.play("--agent", "builder", "import", "monday.jsonl")
        stage.play("--agent", "builder", "distill")

        _scene("Tuesday. A new conversation, and the builder asks what it once knew.")
        stage.play("--agent", "builder", "search", QUESTION, "--limit", "3")
        lessons = [
            hit["id"] for hit in json.loads(stage.run("search", QUESTION, "--kind", "atom", "--limit", "3", "--json"))
        ]
        stage.play("why", lessons[0])

        _scene("Memory is private until someone decides otherwise: to another agent, and to another user.")
        stage.play("--agent", "reviewer", "search", QUESTION)
        stage.play("--user", "ravi", "search", QUESTION)

        _scene("Asha equips the reviewer. This is what it now starts each conversation with.")
        stage.play("equip", "reviewer", *lessons)
        stage.play("equip", "reviewer")

    _scene("That took no key, model or server, and the copy is gone. `agentmem init` starts your own.")


def _scene(text: str) -> None:
    output.out(("\n# " + text, "bold"))


class _Stage:
    """Real commands in a home of their own, so that the user's settings play no part and are not touched."""

    def __init__(self, folder: Path) -> None:
        shutil.copytree(shipped("examples"), folder, dirs_exist_ok=True)
        self._folder = folder
        self._env = {name: value for name, value in os.environ.items() if not name.startswith(("AGENTMEM_", "XDG_"))}
        self._env |= {"AGENTMEM_HOME": str(folder / "home"), "AGENTMEM_WORKSPACE": str(folder / "workspace")}
        self._env |= {"AGENTMEM_BACKGROUND": "off", "GIT_CEILING_DIRECTORIES": str(folder)}

    def play(self, *arguments: str) -> None:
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
