import os
from textwrap import dedent

import pytest

from agentmem_cli import Memory


class Repository:
    """The project that the test works in."""

    def __init__(self, folder, git, monkeypatch):
        self.folder, self._git, self._monkeypatch = folder, git, monkeypatch
        self.memory = Memory.open()
        self.code = self.memory.code

    def save(self, files):
        for path, text in files.items():
            (self.folder / path).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / path).write_bytes(text if isinstance(text, bytes) else dedent(text).lstrip("\n").encode())

    def index(self, files):
        self.save(files)
        return self.code.add(self.folder)

    def commit(self, day=None):
        with self._monkeypatch.context() as patch:
            if day:
                patch.setitem(os.environ, "GIT_COMMITTER_DATE", f"{day}T12:00:00")
            self._git(self.folder, "add", "-A")
            self._git(self.folder, "commit", "-m", "Work")

    def callers(self, symbol, guess=False):
        return {edge.caller.label for edge in self.code.callers(symbol) if edge.guess == guess}


@pytest.fixture
def repo(memory, project, git, monkeypatch):
    monkeypatch.chdir(folder := project())
    return Repository(folder, git, monkeypatch)


@pytest.fixture
def shop(repo):
    repo.save(
        {
            "shop/__init__.py": "",
            "shop/auth.py": """
                def verify_token(token):
                    return token == "ok"


                def hash_password(password):
                    return password[::-1]
            """,
            "shop/views.py": """
                from shop.auth import verify_token


                def login(request):
                    return verify_token(request)
            """,
            "shop/routes.py": """
                from shop import views


                def dispatch(request):
                    return views.login(request)
            """,
            "tests/test_views.py": """
                from shop.views import login


                def test_login():
                    assert login("ok")
            """,
        }
    )
    repo.commit("2025-01-01")
    return repo
