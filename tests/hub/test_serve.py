"""The command, as a real process."""

import re
import signal
import socket
import subprocess
import sys
import time

import httpx
import pytest

from agentmem_cli.hub.api.routes import ENDPOINTS
from agentmem_cli.hub.tokens import data_folder

HEADERS = {"Authorization": "Bearer x", "x-tdai-service-id": "tests"}
TRIPLE = {"team_id": "shop", "user_id": "ravi", "agent_id": "builder"}
SAID = {"messages": [{"role": "user", "content": "We decided to keep processed webhook event IDs for 90 days."}]}


@pytest.fixture
def process(memory, monkeypatch):
    monkeypatch.delenv("AGENTMEM_BACKGROUND")
    command = [sys.executable, "-m", "agentmem_cli", "serve", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        process.link = re.search(r"http://\S+", process.stdout.readline())[0]
        url = process.link.partition("/sign-in")[0]
        with httpx.Client(base_url=url, headers=HEADERS, trust_env=False, timeout=60) as process.client:
            yield process
        process.kill()


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
def test_it_prints_a_link_that_signs_in_distills_by_itself_and_stops_cleanly(process):
    assert "What your agents remember" in process.client.get(process.link, follow_redirects=True).text
    process.client.post("/v3/conversation/add", json=SAID | TRIPLE).raise_for_status()
    items, deadline = [], time.monotonic() + 60
    while not items and time.monotonic() < deadline:
        time.sleep(0.2)
        items = process.client.post("/v3/atomic/search", json={"query": "webhook IDs"} | TRIPLE).json()["data"]["items"]
    assert "90 days" in items[0]["content"]
    process.send_signal(signal.SIGINT)
    errors = process.communicate(timeout=60)[1]
    assert process.returncode == 0
    assert "accepts any bearer, on loopback only" in errors and "Traceback" not in errors


def test_every_request_of_tencentdbs_python_sdk_is_answered(process):
    """The bodies are those that the methods of its v3 MemoryClient and SkillClient send."""
    called = set()

    def post(route, identity=TRIPLE, **body):
        answer = process.client.post(f"/v3/{route}", json=identity | body).raise_for_status().json()
        assert answer["code"] == 0, (route, answer)
        called.add(route)
        return answer.get("data", {})

    [message_id] = post("conversation/add", session_id="s1", **SAID)["accepted_ids"]
    deadline = time.monotonic() + 60
    while not post("atomic/count", session_id="s1")["total"] and time.monotonic() < deadline:
        time.sleep(0.2)
    assert post("conversation/query", session_id="s1", limit=5, offset=0)["messages"][0]["id"] == message_id
    assert post("conversation/search", query="webhook", limit=5)["messages"][0]["id"] == message_id
    assert post("conversation/count", session_id="s1") == {"total": 1}
    [atom] = post("atomic/query", session_id="s1", limit=5)["items"]
    assert post("atomic/search", query="webhook", session_id="s1")["items"][0]["id"] == atom["id"]
    assert post("atomic/update", id=atom["id"], content="IDs are kept for 30 days.")["version"] == "v2"

    scenario = data_folder(None) / "workspaces/shop/ravi/memory/scenarios/hooks.md"
    scenario.parent.mkdir(exist_ok=True)
    scenario.write_text("---\nagent: builder\n---\nWebhooks are retried.\n")
    assert post("scenario/ls", path_prefix="hooks")["entries"][0]["path"] == "hooks.md"
    post("scenario/write", path="hooks.md", content="Webhooks are signed.", summary="Webhooks")
    assert post("scenario/read", path="hooks.md")["content"] == "Webhooks are signed."
    post("scenario/rm", path="hooks.md")
    assert post("scenario/count", path_prefix="hooks") == {"total": 0}
    post("core/write", content="Ravi builds.")
    assert post("core/read")["content"].startswith("Ravi builds.") and post("core/count") == {"total": 1}
    assert post("atomic/delete", ids=[atom["id"]], session_id="s1") == {"deleted_count": 1}
    assert post("conversation/delete", message_ids=[message_id], session_ids=["s1"]) == {"deleted_count": 1}
    assert post("chat-memory/clear", {}, memory_ids=["chat_memory-shop-builder"])["all_cleared"]

    content = "---\nname: replay\ndescription: Replay missed webhooks\n---\nRun it once.\n"
    script = {"path": "run.sh", "content": "make replay", "encoding": "utf-8", "is_executable": True}
    skill = {"skill_id": post("skill/create", name="replay", content=content, metadata={"by": "ci"})["skill_id"]}
    post("skill/update", **skill, expected_version=1, content=content + "Then look.\n")
    post("skill/patch", **skill, expected_version=2, old_string="once", new_string="twice")
    post("skill/files/write", **skill, expected_version=3, files=[script])
    assert post("skill/export", **skill)["file_count"] == 2
    post("skill/files/remove", **skill, expected_version=4, paths=["run.sh"])
    assert post("skill/files/read", **skill, path="run.sh", version=4)["content"] == "make replay"
    assert post("skill/get", **skill)["content"].endswith("Run it twice.\nThen look.\n")
    assert post("skill/get-by-name", skill_name="replay", version=1)["content"] == content
    assert post("skill/versions", **skill, pagination={"limit": 2})["total"] == 5
    assert post("skill/search", query="webhooks", top_k=3, mode="bm25")["items"][0]["name"] == "replay"
    assert "Replay missed webhooks" in post("skill/listing", char_budget=500)["listing"]
    assert post("skill/delete", **skill) == skill | {"archived": True}
    assert post("skill/list", filters={"status": ["archived"]}, pagination={"offset": 0})["total"] == 1
    turn = {"messages": [{"role": "user", "content": "Replay the webhooks."}]}
    assert post("skill/extract", **turn, reason="done", options={"max_iterations": 3})["ok"]
    assert post("skill/conversation/add", session_id="s2", **turn) == {"status": "ok"}
    assert post("skill/conversation/force-archive", session_id="s2", space_id="tests")["status"] == "archived"
    assert called == ENDPOINTS.keys() - {"tools/list", "tools/call"}


def test_a_killed_server_loses_nothing_that_it_acknowledged(process, memory):
    process.client.post("/v3/conversation/add", json=SAID).raise_for_status()
    process.kill()
    deadline = time.monotonic() + 60
    while not memory.list(kinds="atom") and time.monotonic() < deadline:
        time.sleep(0.2)
    assert "90 days" in memory.list(kinds="atom")[0].text


def test_a_port_in_use_is_one_line(cli, memory):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = cli("serve", "--port", taken.getsockname()[1])
    assert result.code == 1 and "try another --port" in result.err


def test_an_agent_cannot_serve_itself_its_users_whole_memory(cli, memory):
    assert "without --agent" in cli("--agent", "scout", "serve").err


def test_tokens_are_shown_once_stored_hashed_and_revoked(cli, tmp_path):
    data = ("--data", tmp_path / "data")
    secret = cli("serve", "token", "add", "ravi", *data).out.strip()
    assert secret.startswith("agentmem_") and secret not in (tmp_path / "data/tokens.json").read_text()
    [listed] = cli("serve", *data, "token", "list", "--json").json
    assert listed["user"] == "ravi" and listed.keys() == {"id", "user", "created"}
    assert cli("serve", "token", "revoke", listed["id"], *data).code == 0
    assert cli("serve", "token", "revoke", "ravi", *data).code == 1
