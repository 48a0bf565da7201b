"""The command, as a real process."""

import re
import signal
import socket
import subprocess
import sys
import time

import httpx
import pytest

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
