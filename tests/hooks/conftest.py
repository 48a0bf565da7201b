import json
import logging
from types import SimpleNamespace

import pytest

from agentmem_cli.connections import hook_failures
from agentmem_cli.hooks import entry


@pytest.fixture
def answer(monkeypatch):
    """A hook's reply to an event, worked out in this process and so with no deadline."""
    monkeypatch.setattr(logging.getLogger("agentmem"), "handlers", [])  # a hook replaces them

    def answer(client, event, **options):
        no_deadline = SimpleNamespace(where=client, reply={}, set=lambda seconds: None)
        return entry.reply_to(client, json.dumps(event).encode(), options, no_deadline)

    yield answer
    assert hook_failures.recent(1, 5) == []
