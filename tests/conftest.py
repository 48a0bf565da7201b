"""Every test gets a home of its own, so that none can touch the user's workspace, settings or git identity."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from agentmem_cli import Memory
from agentmem_cli.cli.app import run
from agentmem_cli.workspace import registry

CHECKOUT = Path(__file__).resolve().parents[1]
CLIENTS_VARIABLES = (
    "CLAUDE",
    "CODEX_",
    "GEMINI_",
    "OPENCODE",
    "CURSOR_",
    "COPILOT_",
    "CODEBUDDY",
    "OPENCLAW_",
    "HERMES_",
)
MODEL_CACHE = os.environ.get("HF_HOME", str(CHECKOUT / ".venv/huggingface"))


def pytest_xdist_auto_num_workers():
    """One more than the cores, since tests often wait for a disk or a server."""
    return (os.cpu_count() or 1) + 1


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    for name in list(os.environ):
        if name.startswith(("AGENTMEM_", "XDG_", "GIT_", "GITHUB_", "ANTHROPIC_", "OPENAI_", *CLIENTS_VARIABLES)):
            monkeypatch.delenv(name)
    home = tmp_path / "home"
    home.mkdir()
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(home))
    for name, folder in {
        "CONFIG": ".config",
        "CACHE": ".cache",
        "STATE": ".local/state",
        "DATA": ".local/share",
    }.items():
        monkeypatch.setenv(f"XDG_{name}_HOME", str(home / folder))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("AGENTMEM_BACKGROUND", "off")
    monkeypatch.setenv("HF_HOME", MODEL_CACHE)
    monkeypatch.setenv("PYTHONPATH", str(CHECKOUT))
    monkeypatch.chdir(tmp_path)
    return home


@pytest.fixture
def memory(home, tmp_path_factory):
    """Asha's personal workspace, which commands find by themselves."""
    # Only the first test runs `init`. The others copy its result, which saves a minute in all.
    first, root = tmp_path_factory.getbasetemp() / "new-workspace", home / "agentmem"
    if first.exists():
        shutil.copytree(first, root)
        registry.register(root.resolve())
    else:
        shutil.copytree(Memory.init(user="asha").root, first)
    return Memory.open(root)


@pytest.fixture
def write(memory):
    """Save a file into the workspace by hand."""

    def write(path, content):
        file = memory.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return file

    return write


@dataclass
class Result:
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.code == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def cli(capsys):
    """Run a command in this process."""

    def cli(*arguments):
        capsys.readouterr()
        code = run([str(argument) for argument in arguments])
        return Result(code, *capsys.readouterr())

    return cli


@pytest.fixture
def spawn():
    """Run a command in a process of its own."""

    def spawn(*arguments, stdin="", **options):
        command = [sys.executable, "-m", "agentmem_cli", *map(str, arguments)]
        done = subprocess.run(command, input=stdin, capture_output=True, encoding="utf-8", timeout=120, **options)
        return Result(done.returncode, done.stdout, done.stderr)

    return spawn


@pytest.fixture
def git():
    def git(folder, *arguments):
        command = ["git", "-C", str(folder), "-c", "user.name=Test", "-c", "user.email=test@example.com"]
        return subprocess.run(
            [*command, *map(str, arguments)], check=True, capture_output=True, text=True
        ).stdout.strip()

    return git


@pytest.fixture
def project(tmp_path, git):
    """Make a code repository, and give its folder."""

    def project(name="payments", remote="git@git.example.com:shop/{name}.git"):
        folder = tmp_path / "code" / name
        folder.mkdir(parents=True)
        git(folder, "init", "-b", "main")
        if remote:
            git(folder, "remote", "add", "origin", remote.format(name=name))
        return folder

    return project


@pytest.fixture
def chat(tmp_path):
    """Save a plain transcript, and give its path. Turns are strings that alternate from the user, or records."""

    def chat(name, *turns, date="2026-02-02"):
        records = [
            {"role": ("user", "assistant")[number % 2], "timestamp": f"{date}T10:{number % 60:02}:00"}
            | (turn if isinstance(turn, dict) else {"content": turn})
            for number, turn in enumerate(turns)
        ]
        file = tmp_path / "chats" / f"{name}.jsonl"
        file.parent.mkdir(exist_ok=True)
        file.write_text("".join(json.dumps(record) + "\n" for record in records), encoding="utf-8")
        return file

    return chat
