"""/tools: the wiki and the code graphs, as tools that an agent lists and calls."""

import inspect
from collections.abc import Callable
from typing import Annotated, Any

from pydantic import Field

from agentmem_cli.errors import DeniedError, NotFoundError
from agentmem_cli.hub.api.bodies import Body, IdentityBody, validate
from agentmem_cli.hub.api.callers import Caller
from agentmem_cli.hub.api.code_tools import CodeTools
from agentmem_cli.hub.api.envelope import Data
from agentmem_cli.hub.api.wiki_tools import WikiTools

Tool = Callable[[Any], Data]  # Callers are shown its docstring, and the fields of its one parameter's model.


class KnowledgeBody(IdentityBody):
    knowledge_id: Annotated[str, Field(pattern=r"^(wiki|cg)-[0-9a-z]{8}$")]


class ToolCallBody(KnowledgeBody):
    tool_name: Annotated[str, Field(min_length=1, max_length=256)]
    params: dict[str, Any]


def list_tools(caller: Caller, body: KnowledgeBody) -> Data:
    toolbox = _toolbox(caller, body.knowledge_id)
    tools = [
        {"name": name, "description": inspect.getdoc(tool), "params": _parameters(_model_of(tool))}
        for name, tool in _tools_in(toolbox).items()
    ]
    return toolbox.get_info(Body()) | {"tools": tools}


def call_tool(caller: Caller, body: ToolCallBody) -> Data:
    tools = _tools_in(_toolbox(caller, body.knowledge_id))
    if body.tool_name not in tools:
        raise DeniedError(f"there is no tool {body.tool_name!r}: choose from {', '.join(tools)}")
    tool = tools[body.tool_name]
    return tool(validate(_model_of(tool), body.params))


def _toolbox(caller: Caller, knowledge_id: str) -> WikiTools | CodeTools:
    memory = caller.memory()
    boxes: list[WikiTools | CodeTools] = [WikiTools(memory)]
    boxes += [CodeTools(memory, graph) for graph in memory.list(kinds="code")]
    for box in boxes:
        if box.id == knowledge_id:
            return box
    known = ", ".join(f"{box.id} ({box.name})" for box in boxes)
    raise NotFoundError(f"there is no knowledge {knowledge_id}: choose from {known}")


def _tools_in(toolbox: WikiTools | CodeTools) -> dict[str, Tool]:
    return {name: getattr(toolbox, name) for name in toolbox.TOOLS}


def _model_of(tool: Tool) -> type[Body]:
    [parameter] = inspect.signature(tool).parameters.values()
    model: type[Body] = parameter.annotation
    return model


def _parameters(model: type[Body]) -> Data:
    """The API's own notation, which is close to JSON Schema but says `required` on each parameter."""
    schema = model.model_json_schema()
    parameters = {}
    for name, details in schema["properties"].items():
        parameters[name] = {key: details[key] for key in ("type", "description", "default", "enum") if key in details}
        parameters[name]["required"] = name in schema.get("required", ())
    return parameters
