"""Memory never breaks the agent: what fails is logged, and the request goes on."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from agentmem_cli.errors import AgentmemError
from agentmem_cli.workspace.redaction import redact
from agentmem_cli.workspace.text import one_line


@contextmanager
def fail_open(consequence: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        logging.getLogger("agentmem").warning("%s: %s", consequence, reason(error))


def reason(error: Exception) -> str:
    is_expected = isinstance(error, AgentmemError | OSError | ValueError)
    return one_line(redact(str(error) if is_expected else f"{type(error).__name__}: {error}"), 400)
