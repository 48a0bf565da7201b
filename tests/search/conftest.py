import pytest

from agentmem_cli import Memory
from agentmem_cli.index import engines


@pytest.fixture(params=engines.NAMES)
def engine(request, monkeypatch):
    monkeypatch.setenv("AGENTMEM_ENGINE", request.param)
    return request.param


@pytest.fixture
def memory(home, engine):
    """Whatever is asked of search is asked of both engines."""
    return Memory.init(user="asha", commit=False)
