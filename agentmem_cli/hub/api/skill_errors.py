"""The skill routes have error codes of their own."""

from starlette.responses import Response

from agentmem_cli.curate.agent_skills import NameTakenError, PatchError, StaleVersionError
from agentmem_cli.curate.skill_files import TooLargeError
from agentmem_cli.errors import AgentmemError, BrokenFileError, DeniedError, NotFoundError, UsageError
from agentmem_cli.hub.api import envelope

_CODES = {  # a subclass stands before its base
    StaleVersionError: 40901,
    TooLargeError: 41301,
    NameTakenError: 42201,
    PatchError: 42202,
    BrokenFileError: 42203,
    UsageError: 40001,
    DeniedError: 40301,
    NotFoundError: 40401,
}


def refusal(error: AgentmemError) -> Response | None:
    """None for an error that is answered as on any other route."""
    details = {"current_version": error.current} if isinstance(error, StaleVersionError) else None
    for kind, code in _CODES.items():
        if isinstance(error, kind):
            return envelope.refusal(code, str(error), details)
    return None
