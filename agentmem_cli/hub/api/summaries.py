"""The routes for scenarios (/scenario, L2) and the profile (/core, L3), and /chat-memory/clear, which empties all."""

import re
from collections import Counter
from typing import Annotated

from pydantic import AfterValidator, Field

from agentmem_cli.hub.api.bodies import IdentityBody
from agentmem_cli.hub.api.callers import Caller, times_of, version_of
from agentmem_cli.hub.api.envelope import Data
from agentmem_cli.hub.tenants import Tenant, safe_name
from agentmem_cli.memory import Memory
from agentmem_cli.workspace import limits
from agentmem_cli.workspace.assets import Asset

_MEMORY_ID = "chat_memory-"


def _relative(path: str) -> str:
    if ".." in path.split("/") or re.search(r"^/|^\w:|[\\\0]", path):
        raise ValueError("must be relative, without `..`, backslashes or NUL")
    return path


Relative = Annotated[str, Field(max_length=1024), AfterValidator(_relative)]


class ListBody(IdentityBody):
    path_prefix: Relative = ""


class PathBody(IdentityBody):
    path: Annotated[Relative, Field(min_length=1)]


class ContentBody(IdentityBody):
    content: Annotated[str, Field(min_length=1, max_length=limits.TEXT_CHARACTERS)]


class ScenarioBody(PathBody, ContentBody):
    summary: Annotated[str, Field(max_length=1024)] | None = None


class ClearBody(IdentityBody):
    memory_ids: Annotated[list[Annotated[str, Field(max_length=600)]], Field(min_length=1, max_length=100)]


def list_scenarios(caller: Caller, body: ListBody) -> Data:
    memory = caller.memory()
    entries = [
        {"path": path, "summary": scenario.summary} | _to_json(caller, memory, scenario)
        for path, scenario in sorted(memory.layers.scenarios().items())
        if path.startswith(body.path_prefix)
    ]
    return {"entries": entries, "total": len(entries)}


def count_scenarios(caller: Caller, body: ListBody) -> Data:
    return {"total": list_scenarios(caller, body)["total"]}


def read_scenario(caller: Caller, body: PathBody) -> Data:
    memory = caller.memory()
    return {"path": body.path} | _with_content(caller, memory, memory.layers.scenarios().get(body.path))


def write_scenario(caller: Caller, body: ScenarioBody) -> Data:
    memory = caller.memory()
    scenario = memory.layers.write_scenario(body.path, body.content, body.summary)
    return {"path": body.path} | _to_json(caller, memory, scenario)


def remove_scenario(caller: Caller, body: PathBody) -> None:
    caller.memory().layers.remove_scenario(body.path)


def read_core(caller: Caller, _: IdentityBody) -> Data:
    memory = caller.memory()
    return _with_content(caller, memory, memory.layers.profile())


def write_core(caller: Caller, body: ContentBody) -> Data:
    memory = caller.memory(create=True)
    return _to_json(caller, memory, memory.layers.write_profile(body.content))


def count_core(caller: Caller, _: IdentityBody) -> Data:
    return {"total": int(caller.memory().layers.profile() is not None)}


def clear(caller: Caller, body: ClearBody) -> Data:
    items = [_clear(caller, memory_id) for memory_id in dict.fromkeys(body.memory_ids)]
    return {"items": items, "all_cleared": all(item["cleared"] for item in items)}


def _clear(caller: Caller, memory_id: str) -> Data:
    """An id is `chat_memory-TEAM-AGENT`. Both names may hold hyphens, so it is matched against the teams we have."""
    tenants = caller.server.tenants
    agents = _agent_by_team(memory_id)
    matching = [tenant for tenant in tenants.all() if tenant.team in agents and _may_clear(caller, tenant)]
    result = {"memory_id": memory_id, "cleared": False, "l0_deleted": 0, "l1_deleted": 0, "profile_deleted": 0}
    teams = {tenant.team for tenant in matching}
    if len(teams) != 1:
        return result | {"reason": "the id fits several teams" if teams else "not found"}
    totals = Counter[str]()
    for tenant in matching:
        messages, atoms, profiles = tenants.memory(tenant).as_(agent=agents[tenant.team]).layers.clear()
        totals.update(l0_deleted=messages, l1_deleted=atoms, profile_deleted=profiles)
    return {**result, **totals, "cleared": True}


def _agent_by_team(memory_id: str) -> dict[str, str]:
    """Every way to split the id at a hyphen."""
    if not memory_id.startswith(_MEMORY_ID):
        return {}
    names = memory_id.removeprefix(_MEMORY_ID)
    hyphens = [at for at, character in enumerate(names[:-1]) if character == "-"]
    return {safe_name(names[:at]): safe_name(names[at + 1 :]) for at in hyphens}


def _may_clear(caller: Caller, tenant: Tenant) -> bool:
    """The served workspace is a person's own, so only a caller who names that person may clear it."""
    if caller.is_anonymous:
        return tenant != caller.server.tenants.home
    return tenant.user == caller.tenant.user


def _to_json(caller: Caller, memory: Memory, asset: Asset) -> Data:
    return {"version": version_of(asset)} | caller.ids(asset.task) | times_of(memory, asset)


def _with_content(caller: Caller, memory: Memory, asset: Asset | None) -> Data:
    if asset is None:
        return {"content": None, "version": 0, "created_at": None, "updated_at": None} | caller.ids()
    return {"content": asset.text.strip("\n")} | _to_json(caller, memory, asset)
