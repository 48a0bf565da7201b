import pytest

from tests.transcripts import Claude


@pytest.fixture
def shop(memory, project, monkeypatch):
    """A checkout in which commands are run."""
    folder = project()
    for name in ("README.md", "docs/README.md", "src/refunds.py"):
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).touch()
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def talk(shop, home):
    """Start a transcript where Claude Code keeps its own."""

    def talk(session, request, branch="main", time="2026-02-02T10:00:00", folder=shop):
        transcript = Claude(home / f".claude/projects/shop/{session}.jsonl", folder, session)
        add = transcript.add
        transcript.add = lambda record: add({"gitBranch": branch} | record | {"timestamp": time})
        return transcript.user(request)

    return talk
