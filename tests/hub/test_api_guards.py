from pathlib import Path

import pytest

from agentmem_cli.errors import UsageError
from agentmem_cli.hub.api import unserved

HEADERS = {"Authorization": "Bearer x", "x-tdai-service-id": "tests"}


def refusal(response):
    answer = response.json()
    assert (answer["code"], answer["data"]) == (response.status_code, None)
    return answer["code"], answer["message"]


@pytest.mark.parametrize("missing", HEADERS)
def test_both_headers_are_required(api, missing):
    headers = {name: value for name, value in HEADERS.items() if name != missing}
    code, message = refusal(api.client.post("/v3/atomic/query", json={}, headers=headers))
    assert code == 401 and missing in message


@pytest.mark.parametrize(
    ("route", "body", "fields"),
    [
        ("conversation/add", {"messages": []}, ["messages"]),
        (
            "conversation/add",
            {"messages": [{"role": "tool", "content": ""}]},
            ["messages.0.role", "messages.0.content"],
        ),
        ("conversation/add", {"messages": [{"role": "user", "content": "x" * 8193}]}, ["messages.0.content"]),
        ("conversation/query", {"limit": 101, "offset": -1}, ["limit", "offset"]),
        ("conversation/query", {"time_start": "soon", "user_id": 7}, ["user_id", "time_start"]),
        ("conversation/query", {"time_end": "0001-01-01T00:00:00+14:00"}, ["time_end"]),
        ("conversation/delete", {"session_ids": []}, ["message_ids"]),
        ("atomic/search", {"limit": True}, ["limit", "query"]),
        ("atomic/delete", {"ids": []}, ["ids"]),
        *(("scenario/read", {"path": path}, ["path"]) for path in ("../../MEMORY.md", "/etc/x", "a\\b", "a\0", "")),
        ("tools/list", {"knowledge_id": "wiki-SHORT"}, ["knowledge_id"]),
        ("tools/call", {"knowledge_id": "wiki-agentmem", "tool_name": "search", "params": []}, ["params"]),
    ],
)
def test_an_invalid_request_names_each_faulty_field(api, route, body, fields):
    code, message = refusal(api.send(route, **body))
    assert code == 400
    assert sorted(fault.partition(":")[0] for fault in message.split("; ")) == sorted(fields)


@pytest.mark.parametrize("body", [b"{", b"[]", b"\xff\xfe\xfd", b"[" * 100_000], ids=range(4))
def test_a_body_that_is_no_json_object_gets_the_envelope(api, body):
    assert refusal(api.client.post("/v3/atomic/query", content=body, headers=HEADERS))[0] == 400


def test_half_an_emoji_does_not_lose_the_message(api):
    body = b'{"messages": [{"role": "user", "content": "cut \\ud83d"}]}'
    assert api.client.post("/v3/conversation/add", content=body, headers=HEADERS).status_code == 200
    assert api.texts("conversation/query") == ["cut \ufffd"]


def test_an_oversized_body_is_refused_even_when_it_names_no_length(api):
    chunks = (b" " * 65536 for _ in range(17))
    assert refusal(api.client.post("/v3/atomic/query", content=chunks, headers=HEADERS))[0] == 413


@pytest.mark.parametrize("path", ["/v3/atomic/invent", "/v9/atomic/query"])
def test_an_unknown_route_is_a_404_outside_the_envelope(api, path):
    response = api.client.post(path, json={}, headers=HEADERS)
    assert response.status_code == 404 and "code" not in response.json()


def test_a_route_that_is_not_served_says_what_to_do_instead_and_is_in_the_manual(api):
    manual = (Path(__file__).parents[2] / "docs/api.md").read_text(encoding="utf-8")
    routes = {f"/v3/{family}/get": advice for family, advice in unserved.FAMILIES.items()} | unserved.SIDECAR
    for path, advice in routes.items():
        response = api.send(path)
        assert (response.status_code, response.json()["message"]) == (
            404,
            f"agentmem does not serve POST {path}: {advice}",
        )
        assert f"`{path.removeprefix('/v3/').replace('/get', '/')}" in manual.partition("## Not served")[2]
    assert api.client.get("/v3/skill/list").json()["message"].endswith("use POST")


def test_a_write_that_cannot_reach_the_disk_is_not_acknowledged(api, write):
    write("memory/sessions/2026", "a file where the folder should be")
    response = api.send("conversation/add", messages=[{"role": "user", "content": "hi", "timestamp": 1770112800000}])
    assert refusal(response)[0] == 503 and response.json()["retryable"]


@pytest.mark.parametrize("headers", [{"Host": "rebound.example"}, {"Origin": "http://127.0.0.1:9"}, {"Origin": "null"}])
def test_another_sites_page_cannot_call_the_api(api, headers):
    assert refusal(api.send("atomic/query", headers=headers))[0] == 403


def test_the_token_decides_the_user_whatever_the_body_says(api, tokens):
    api.say("asha's own words")
    ravi = tokens.add("Ravi K")
    api.say("ravi's words", bearer=ravi, user_id="asha")
    [message] = api("conversation/query", bearer=ravi, user_id="asha")["messages"]
    assert (message["content"], message["user_id"]) == ("ravi's words", "Ravi K")
    api("chat-memory/clear", bearer=ravi, user_id="asha", memory_ids=["chat_memory-default-default"])
    assert api.texts("conversation/query", bearer=tokens.add("asha")) == ["asha's own words"]
    assert api.send("conversation/query").status_code == 401
    assert api.send("tools/list", knowledge_id="wiki-agentmem").status_code == 401


def test_revoking_the_last_token_shuts_everyone_out(api, tokens):
    secret = tokens.add("ravi")
    assert api.send("atomic/count", bearer=secret).status_code == 200
    tokens.revoke("ravi")
    assert api.send("atomic/count", bearer=secret).status_code == 401


def test_a_damaged_token_file_lets_nobody_in(api, tokens, home):
    tokens.add("ravi")
    next(home.rglob("tokens.json")).write_text("{")
    assert refusal(api.send("atomic/count"))[0] == 503


@pytest.mark.parametrize("options", [{"host": "0.0.0.0"}, {"allowed_hosts": frozenset(["memory.example"])}])
def test_beyond_loopback_tokens_are_required(serve, memory, tokens, options):
    with pytest.raises(UsageError, match="token add"):
        serve(memory, **options)
    tokens.add("ravi")
    client = serve(memory, **options)[1]
    assert client.get("/health", headers={"Host": "192.0.2.7:8420"}).status_code == 200
    assert client.get("/health", headers={"Host": "memory.example"}).is_success == ("allowed_hosts" in options)
