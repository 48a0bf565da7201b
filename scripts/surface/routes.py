"""What `agentmem serve` answers: the Hub's pages, and the fields of each route of the API."""

import contextlib
import pkgutil
import re
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import httpx

from agentmem_cli import hub
from scripts.surface.fields import field_breaks, fields_of
from scripts.surface.scratch import agentmem, in_project

HEADERS = {"Authorization": "Bearer any", "x-tdai-service-id": "any"}
TRIPLE = {"team_id": "default", "user_id": "asha", "agent_id": "default"}


def describe():
    with _served() as client:
        return {"pages": ["GET /sign-in", "POST /sign-in", *_page_table()], "api": _api_fields(client)}


def breaks(recorded):
    with _served() as client:
        for page in recorded["pages"]:
            method, path = re.sub(r"\{.*\}", "name", page).split()
            if client.request(method, path).status_code in (404, 405):  # a page that exists asks to sign in
                yield f"{page} is gone"
        yield from field_breaks(recorded["api"], _api_fields(client))


def _page_table():
    modules = [import_module(found.name) for found in pkgutil.walk_packages(hub.__path__, "agentmem_cli.hub.")]
    return next(module.PAGES for module in modules if hasattr(module, "PAGES"))


@contextlib.contextmanager
def _served():
    with in_project():
        agentmem("wiki add docs")
        agentmem("code add .")
        command = [sys.executable, "-m", "agentmem_cli", "serve", "--port", "0"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
            try:
                url = re.search(r"http://[^/\s]+", server.stdout.readline())[0]
                with httpx.Client(base_url=url, headers=HEADERS, trust_env=False, timeout=60) as client:
                    yield client
            finally:
                server.kill()


def _api_fields(client):
    described = {"GET /health": fields_of(client.get("/health").json())}

    def post(route, label="", **body):
        answer = client.post(route, json=TRIPLE | body).raise_for_status().json()
        described[f"POST {route} {label}".strip()] = fields_of(answer)
        return answer.get("data")

    _call_memory_routes(post)
    refusal = client.post("/v3/tools/list", json={"knowledge_id": "wiki-00000000"}).json()
    described["a refusal"] = fields_of(refusal)
    for knowledge_id in re.findall(r"\b(?:wiki|cg)-(?!0{8})\w{8}", refusal["message"]):
        kind = knowledge_id.partition("-")[0]
        tools = post("/v3/tools/list", kind, knowledge_id=knowledge_id)["tools"]
        described[f"the tools of {kind}"] = fields_of({tool["name"]: tool["params"] for tool in tools})
        post("/v3/tools/call", kind, knowledge_id=knowledge_id, tool_name="get_info", params={})
    return described


def _call_memory_routes(post):
    said = [{"role": "user", "content": "We keep webhook event IDs for 90 days.", "timestamp": "2026-02-02T10:00:00Z"}]
    message_ids = post("/v3/conversation/add", session_id="monday", messages=said)["accepted_ids"]
    post("/v3/conversation/query", session_id="monday", limit=5, offset=0, time_start="2020-01-01T00:00:00Z")
    post("/v3/conversation/search", query="webhook", limit=5)
    post("/v3/conversation/count")
    post("/v2/conversation/count")
    post("/v3/conversation/delete", message_ids=message_ids)

    agentmem("remember 'Refunds need two approvers.' --project ''")
    atom_id = post("/v3/atomic/query", limit=5, offset=0)["items"][0]["id"]
    post("/v3/atomic/search", query="refunds", limit=5)
    post("/v3/atomic/update", id=atom_id, content="Refunds need three approvers.", background="refunds")
    post("/v3/atomic/count")

    scenario = "refunds.md"
    file = Path.home() / "agentmem/memory/scenarios" / scenario
    file.parent.mkdir(exist_ok=True)
    file.write_text("Refunds are approved by hand.\n", encoding="utf-8")
    post("/v3/scenario/ls", path_prefix="")
    post("/v3/scenario/write", path=scenario, content="Refunds are slow.", summary="Refunds")
    post("/v3/scenario/read", path=scenario)
    post("/v3/scenario/count")
    post("/v3/scenario/rm", path=scenario)
    post("/v3/atomic/delete", ids=[atom_id])

    post("/v3/core/write", content="Asha works on payments.")
    post("/v3/core/read")
    post("/v3/core/count")
    post("/v3/chat-memory/clear", memory_ids=["chat_memory-default-default"])
