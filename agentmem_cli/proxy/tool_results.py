"""Memory for the tool calls that a client has just run. The proxy sees a call too late to stop it."""

from pathlib import Path
from typing import NamedTuple

from agentmem_cli.clients import tool_calls, tools
from agentmem_cli.memory import Memory
from agentmem_cli.proxy.model_requests import ModelRequest
from agentmem_cli.proxy.protocols.parts import Part
from agentmem_cli.proxy.transcript import has_failed
from agentmem_cli.triggers.action import Action
from agentmem_cli.triggers.failures import errors_of


class FinishedCall(NamedTuple):
    result: Part
    action: Action


def newest_calls(request: ModelRequest, folder: Path) -> list[FinishedCall]:
    """Those whose results the model has not seen yet: adding to an older one would change what it has signed."""
    calls = {part.call_id: part for part in request.parts if part.kind == "call"}
    answered = [at for at, part in enumerate(request.parts) if part.is_from_model]
    finished = []
    for result in request.parts[answered[-1] + 1 :] if answered else []:
        if result.kind == "result" and result.text and result.call_id in calls:
            call = tool_calls.call(calls[result.call_id].name, calls[result.call_id].arguments)
            finished.append(FinishedCall(result, tools.action_on(call.tool, call.target, folder)))
    return [call for call in finished if call.action]


def recall_for(memory: Memory, calls: list[FinishedCall], session: str) -> dict[str, str]:
    """The text for each call that has any, by the call's id."""
    actions, recalls = memory.live.actions, {}
    with memory.one_look():
        for result, action in calls:
            errors = errors_of(action, result.text, has_failed(result) or None)
            texts = [actions.recall_for_error(errors, session) if errors else "", actions.recall(action, session)]
            if any(texts):
                recalls[result.call_id] = "\n".join(filter(None, texts))
    return recalls
