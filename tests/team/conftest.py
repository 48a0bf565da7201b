"""A team of three on a real bare repository. Each has a workspace and a git identity of their own."""

import json
import subprocess

import pytest

from agentmem_cli import Memory


class User:
    def __init__(self, name, tmp_path, cli, monkeypatch, commit):
        self.name, self._cli, self._monkeypatch = name, cli, monkeypatch
        self.root = Memory.init(tmp_path / name, user=name, commit=commit).root
        self.clone = self.root / "teams/payments"

    @property
    def memory(self):
        for role in ("AUTHOR", "COMMITTER"):
            self._monkeypatch.setenv(f"GIT_{role}_NAME", self.name.title())
            self._monkeypatch.setenv(f"GIT_{role}_EMAIL", f"{self.name}@example.com")
        return Memory.open(self.root)

    @property
    def teams(self):
        return self.memory.teams

    def __call__(self, *arguments):
        return self._cli(*arguments, "-w", self.memory.root)

    def write(self, path, content):
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(content, encoding="utf-8")
        return file

    def finds(self, query):
        return [hit.text.strip() for hit in self.memory.search(query)]


def write_files(folder, files):
    for path, content in files.items():
        file = folder / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.unlink() if content is None else file.write_text(content, encoding="utf-8")


def atom(asset_id, text, **fields):
    fields = {"id": asset_id, "kind": "atom", "owner": "asha", "version": 1, "visibility": "team"} | fields
    return "---\n" + "".join(f"{name}: {value}\n" for name, value in fields.items()) + f"---\n{text}\n"


ROSTER = """\
format: 1
id: team-test
name: payments
members:
  - {id: asha, role: admin, emails: [asha@example.com], handle: asha-gh}
  # Ravi is on call this year.
  - {id: ravi, role: reviewer, emails: [ravi@example.com]}
  - {id: mei, role: member, emails: [mei@example.com]}
"""


class Team:
    """Users join when a test first names them. `desk` is a plain clone, for whatever is done without agentmem."""

    atom = staticmethod(atom)
    roster = ROSTER

    def __init__(self, remote, new_user, git):
        self.remote, self._new_user, self._git = remote, new_user, git
        self.desk = remote.with_name("desk")
        git(remote.parent, "clone", remote, self.desk)
        self.push({"team.yaml": ROSTER})

    def __getattr__(self, name):
        user = self._new_user(name)
        user.teams.join(str(self.remote))
        setattr(self, name, user)
        return user

    def git(self, *arguments):
        return self._git(self.desk, *arguments)

    def pull(self):
        self.git("pull", "--quiet", "--prune")

    def write(self, files):
        write_files(self.desk, files)

    def commit(self, files, by="asha"):
        self.write(files)
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "-m", "By hand", f"--author={by.title()} <{by}@example.com>")

    def push(self, files, branch="main"):
        self.commit(files)
        self.git("push", "--quiet", "origin", f"HEAD:refs/heads/{branch}")

    def merged(self, user, text, **options):
        """Have a user share a new atom and the admin accept it, and give its id."""
        asset_id = user.memory.remember(text).id
        proposed = user.teams.share(asset_id, **options)
        self.asha.teams.accept(proposed.id)
        user.teams.sync()
        return asset_id

    def branches(self):
        return self._git(self.remote, "for-each-ref", "--format=%(refname:short)").split()

    def file(self, path, branch="main"):
        return self._git(self.remote, "show", f"{branch}:{path}")

    def everything(self):
        """Every object of the remote, reachable or not, and the name of every ref."""
        command = ["git", "-C", self.remote, "cat-file", "--batch-all-objects", "--batch"]
        return subprocess.run(command, capture_output=True, check=True).stdout + " ".join(self.branches()).encode()

    def hook(self, script):
        file = self.remote / "hooks/pre-receive"
        file.parent.mkdir(exist_ok=True)
        file.write_text(f"#!/bin/sh\n{script}\n")
        file.chmod(0o755)
        return file


@pytest.fixture
def remote(tmp_path, git):
    git(tmp_path, "init", "--bare", "--template=", "-b", "main", "payments.git")
    return tmp_path / "payments.git"


@pytest.fixture
def new_user(tmp_path, cli, monkeypatch):
    """Their own workspace has no git unless asked for: that is most of the time of a test."""
    return lambda name, commit=False: User(name, tmp_path, cli, monkeypatch, commit)


@pytest.fixture
def team(remote, new_user, git):
    return Team(remote, new_user, git)


class Developer:
    """Someone with a home of their own, and a clone of the code. Using them makes their home the current one."""

    def __init__(self, name, tmp_path, cli, git, monkeypatch):
        self.name, self._cli, self._git, self._monkeypatch = name, cli, git, monkeypatch
        self.home, self.code = tmp_path / f"home-{name}", tmp_path / f"code-{name}"
        self.home.mkdir()

    def sit_down(self):
        for variable in ("HOME", "USERPROFILE"):
            self._monkeypatch.setenv(variable, str(self.home))
        for kind in ("CONFIG", "CACHE", "STATE", "DATA"):
            self._monkeypatch.setenv(f"XDG_{kind}_HOME", str(self.home / kind.lower()))
        self._monkeypatch.chdir(self.code)

    def __call__(self, *arguments):
        self.sit_down()
        return self._cli(*arguments)

    def memory_in(self, folder):
        self.sit_down()
        return Memory.open(cwd=folder)

    @property
    def memory(self):
        return self.memory_in(self.code)

    def git(self, *arguments):
        return self._git(self.code, *arguments)

    def read(self, path):
        return (self.code / path).read_text(encoding="utf-8")

    def write(self, files):
        write_files(self.code, files)

    def commit(self, files=None):
        self.write(files or {})
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "-m", "Work")

    def merge(self):
        """Commit, and land it on the remote's default branch."""
        self.commit()
        self.git("push", "origin", "HEAD:main")

    def shares(self, text, **fields):
        atom = self.memory.remember(text)
        if fields:
            self.memory.edit(atom.id, fields=fields)
        self.memory.teams.share(atom.id)
        return atom.id

    def merged(self, text):
        asset_id = self.shares(text)
        self.merge()
        return asset_id

    def rules(self, folder=None):
        return sorted(atom.text.strip() for atom in self.memory_in(folder or self.code).list(kinds="atom"))

    def findings(self, *options):
        return {finding["rule"] for finding in json.loads(self("check", "--json", *options).out)}


class Shop:
    """A code repository. Naming `asha` first has her create its team and merge that; others then clone it."""

    def __init__(self, tmp_path, git, new_developer):
        self.remote, self._git, self._new_developer = tmp_path / "shop.git", git, new_developer
        git(tmp_path, "init", "--template=", "-b", "main", "first")
        write_files(tmp_path / "first", {"AGENTS.md": "# Shop\n"})
        git(tmp_path / "first", "add", "--all")
        git(tmp_path / "first", "commit", "-m", "Start")
        git(tmp_path, "clone", "--bare", "--template=", "first", self.remote)

    def person(self, name, workspace=True):
        developer = self._new_developer(name)
        self._git(self.remote.parent, "clone", "--template=", self.remote, developer.code)
        developer.sit_down()
        if workspace:
            Memory.init(user=name, commit=False)
        setattr(self, name, developer)
        return developer

    def __getattr__(self, name):
        developer = self.person(name)
        if name == "asha":
            developer.memory.teams.create_in_repo("shop")
            developer.merge()
        return developer


@pytest.fixture
def shop(tmp_path, cli, git, monkeypatch):
    return Shop(tmp_path, git, lambda name: Developer(name, tmp_path, cli, git, monkeypatch))
