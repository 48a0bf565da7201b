"""The search routes, and who is let in."""

import re

import pytest

from tests.proxy.driving import TOOLS, recorded

HELLO = {"messages": [{"role": "user", "content": "Hi"}], "tools": TOOLS}


@pytest.fixture
def token(wire, memory):
    memory.as_(agent="scout").remember("Webhook retries stop after six attempts.")
    memory.as_(agent="builder").remember("Webhook secrets rotate monthly.")
    return re.search(r"search\?token=(\w+)", wire.send("/agent/scout/v1/messages", HELLO).system)[1]


def test_a_token_searches_and_reads_as_its_conversation(wire, memory, token):
    own, others = (memory.as_(agent=agent).list(kinds="atom")[0].id for agent in ("scout", "builder"))
    found = wire.send(f"/agentmem/search?token={token}&q=webhook", headers={"x-agentmem-agent": "builder"}).text
    assert found.startswith("<agentmem-memory>")
    assert own in found
    assert "rotate" not in found
    assert "six attempts" in wire.send(f"/agentmem/read?token={token}&id={own}").text
    assert wire.send(f"/agentmem/read?token={token}&id={others}").status_code == 404


def test_a_long_item_is_read_in_pages(wire, write, token):
    write("notes.md", "---\nagent: scout\n---\n" + "A line of notes.\n" * 2000 + "The end.")
    offset = re.search(r"offset=\d+", wire.send(f"/agentmem/read?token={token}&id=notes.md").text)[0]
    assert "The end." in wire.send(f"/agentmem/read?token={token}&id=notes.md&{offset}").text


def test_the_routes_refuse_all_else(wire, token):
    search, forged = f"/agentmem/search?token={token}&q=webhook", token[:-1] + ("1" if token[-1] == "0" else "0")
    for status, path, more in [
        (401, "/agentmem/search?q=webhook", {}),
        (401, search.replace(token, forged), {}),
        (401, search.replace(token, "../../registry"), {}),
        (403, search, {"headers": {"host": "rebound.example:8096"}}),
        (403, search, {"headers": {"origin": "http://localhost:3000"}}),
        (405, search, {"body": b"x"}),
        (404, search.replace("search", "remember"), {}),
        (400, search.replace("webhook", ""), {}),
        (400, f"{search}&limit=many", {}),
        (404, f"/agentmem/read?token={token}&id=../../.config/agentmem/config.yaml", {}),
    ]:
        response = wire.send(path, **more)
        assert (response.status_code, "six attempts" in response.text) == (status, False), path


def test_the_token_and_what_it_found_are_not_recorded(wire, memory, token):
    command = f"curl -sG 'http://127.0.0.1:8096/agentmem/search?token={token}' --data-urlencode 'q=webhook'"
    found = wire.send(f"/agentmem/search?token={token}&q=webhook").text
    use = {"type": "tool_use", "id": "t", "name": "Bash", "input": {"command": command}}
    result = {"type": "tool_result", "tool_use_id": "t", "content": found}
    history = [*HELLO["messages"], {"role": "assistant", "content": [use]}, {"role": "user", "content": [result]}]
    wire.send("/agent/scout/v1/messages", HELLO | {"messages": history})
    stored = str(recorded(memory))
    assert "curl" in stored
    assert token not in stored
    assert "six attempts" not in stored


@pytest.mark.parametrize(
    ("headers", "is_refused"),
    [
        ({"origin": "https://pages.example"}, True),
        ({"origin": "null"}, True),
        ({"host": "rebound.example:8096"}, True),
        ({"origin": "http://localhost:3000", "host": "[::1]:8096"}, False),
        ({"origin": "vscode-file://vscode-app"}, False),
    ],
)
def test_a_web_page_cannot_talk_to_a_model_with_our_memory(headers, is_refused, wire, memory):
    assert (getattr(wire.send("messages", HELLO, headers), "status_code", 0) == 403) == is_refused
    assert bool(recorded(memory)) != is_refused


def test_with_a_token_every_request_needs_it(wire, rule):
    wire.options["token"] = secret = "0123456789abcdef"
    assert wire.send("messages", HELLO).status_code == 401
    assert wire.send("/v1/models", headers={"x-agentmem-token": "é"}).status_code == 401
    for path, headers in ((f"/token/{secret}/v1/messages", {}), ("messages", {"x-agentmem-token": secret})):
        sent = wire.send(path, HELLO, headers | {"host": "memory.example:8096"})
        assert rule in sent.system
        assert secret not in repr(sent)
