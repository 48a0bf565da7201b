"""The real process, driven by the official SDKs."""

import json
import os
import socket
import ssl
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path

import httpx
import pytest

from agentmem_cli.proxy import token_totals
from agentmem_cli.workspace.files import locked
from tests.proxy.driving import APIS, KEY, PATHS, Chat, eventually, proxy_command, recorded, said
from tests.proxy.upstream import Answer

HELLO = {"model": "m", "messages": [{"role": "user", "content": "Hello there"}]}


@pytest.mark.parametrize("mode", ["reverse", "intercept"])
def test_each_api_is_equipped_and_recorded(mode, memory, rule, start, serve, certificate, monkeypatch, home):
    upstream = serve(certificate)
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    intercept = ["--intercept", "--intercept-host", upstream.host] * (mode == "intercept")
    proxy = start(*intercept, anthropic=upstream.url, openai=upstream.url)
    if intercept:
        monkeypatch.setenv("HTTPS_PROXY", proxy.url)
        monkeypatch.setenv("SSL_CERT_FILE", proxy.bundle)
    expected = []
    for api, stream in product(APIS, (False, True)):
        chat = Chat(api, upstream.url if intercept else proxy.url, extra_headers={"x-agentmem-task": "refunds"})
        for prompt in (f"Opening {api} {stream}", "yes", "yes"):
            assert chat.say(prompt, stream) == f"Answer {len(upstream.requests)} is here."
            assert upstream.last.system.count(rule) == 1
            assert KEY in str(upstream.last.headers)
            assert "agentmem" not in str(upstream.last.headers)
            assert upstream.last.headers["host"] == upstream.host
        expected.append([message["content"] for message in chat.history])
    proxy.stop()

    assert said(memory) == sorted(expected)
    assert {asset.fields["task"] for asset in memory.list(kinds="session")} == {"refunds"}
    totals = token_totals.totals(memory.root)
    assert (totals.requests, totals.input_tokens, totals.cache_read_tokens, totals.output_tokens) == (
        18,
        1800,
        720,
        126,
    )
    assert (
        proxy.log.count(f"default  m  turn  200  {totals.injected_tokens // 18} tokens injected, 100 in (40 ca") == 18
    )
    assert KEY not in proxy.log
    assert not [file for file in home.rglob("*") if file.is_file() and KEY.encode() in file.read_bytes()]


def test_the_prefix_outlives_new_memory_a_restart_and_a_broken_workspace(memory, rule, start, upstream):
    proxy = start("--recall")
    memory.remember("The staging database listens on port 6543.")
    chats = [Chat(api, f"{proxy.url}/task/{api}") for api in APIS]
    chats += [Chat(api, f"{proxy.url}/task/{api}", extra_headers={"x-session-id": api}) for api in APIS]
    for chat in chats:
        chat.say("Which port does the staging database listen on?")
        assert "6543" in upstream.last.raw.decode()
    memory.remember("Payouts run at noon.", type="constraint", pinned=True)
    for chat in chats:
        chat.say("Thanks.", stream=True)
    proxy.process.kill()
    (memory.root / "agentmem.yaml").write_text("owner: [")

    proxy = start()
    for chat in chats:
        chat.url = f"{proxy.url}/task/{chat.api}"
        chat.say("Go on.")
        assert rule in upstream.last.system
        assert "Payouts" not in upstream.last.system

    chats[0].url = upstream.url  # and the mock does notice
    with pytest.raises(Exception, match="the prefix changed"):
        chats[0].say("Without the proxy.")


def test_replies_stream_word_by_word_compressed_or_not(memory, start, upstream):
    proxy, expected = start(), []
    for api, encoding in product(APIS, ("", "gzip", "br")):
        upstream.script = [Answer("First then the rest.", encoding=encoding, pause=(go_on := threading.Event()))]
        words = Chat(api, proxy.url).words(f"Stream {api} {encoding}.")
        assert next(words) == "First"
        go_on.set()
        assert "".join(words) == " then the rest."
        expected.append([f"Stream {api} {encoding}.", "First then the rest."])
    proxy.stop()
    assert said(memory) == sorted(expected)


def test_a_turn_is_stored_once_through_errors_retries_and_hang_ups(memory, start, upstream):
    proxy, expected = start(), []
    for api in APIS:
        upstream.script = [Answer("Slow down", status=429), Answer("Half of it", dies=True), Answer("All of it.")]
        chat = Chat(api, proxy.url)
        with pytest.raises(Exception, match="Slow down") as refused:
            chat.say(f"Retry {api}.")
        assert (refused.value.status_code, refused.value.response.headers["retry-after"]) == (429, "7")
        with pytest.raises(Exception, match=r"(?i)peer closed|connection"):
            chat.say(f"Retry {api}.", stream=True)
        chat.say(f"Retry {api}.")

        upstream.script = [Answer("Interrupted here", encoding="gzip", pause=(go_on := threading.Event()))]
        words = Chat(api, proxy.url).words(f"Hang up {api}.")
        next(words)
        words.close()
        expected += [[f"Retry {api}.", "All of it."], [f"Hang up {api}.", "Interrupted"]]
        eventually(lambda api=api: proxy.log.count("cut off") == 2 * (APIS.index(api) + 1))
        go_on.set()
    proxy.stop()
    assert said(memory) == sorted(expected)


def test_no_client_waits_for_the_workspace_and_stopping_drains_the_queue(memory, start, upstream):
    proxy = start()
    with locked(memory.workspace.lock_path), ThreadPoolExecutor(8) as clients:
        chats = [Chat("chat", proxy.url, extra_headers={"x-session-id": f"s{number % 4}"}) for number in range(8)]
        list(clients.map(lambda chat: chat.say(f"Prompt {chats.index(chat)}", stream=True), chats))
        upstream.script = [Answer("Unfinished work", pause=(go_on := threading.Event()))]
        words = Chat("chat", proxy.url, extra_headers={"x-session-id": "open"}).words("Still streaming")
        next(words)
        proxy.process.terminate()
    assert proxy.process.wait(60) == 0
    go_on.set()
    stored = recorded(memory)
    assert [message.text for message in stored.pop("open")] == ["Still streaming", "Unfinished"]
    assert [len(messages) for messages in stored.values()] == [4] * 4
    assert "Traceback" not in proxy.log


def test_each_request_reaches_its_own_vendor_as_it_was(memory, rule, start, serve):
    anthropic, openai = serve(), serve()
    proxy = start(anthropic=f"{anthropic.url}/gateway", openai=f"{openai.url}/api/v1/")
    with httpx.Client(base_url=f"{proxy.url}/agent/default") as client:
        client.get("/v1/models?limit=1", headers={"x-api-key": KEY})
        client.get("/v1/models")
        client.post("/v1/messages/count_tokens", content=(counted := json.dumps(HELLO).encode()))
        for broken in (b"{not json", b"[]", b'{"messages": 3}', b"\xff\xfe", b"[" * 100_000):
            assert client.post(PATHS["chat"], content=broken).json() == {"echo": len(broken)}
            assert openai.last.raw == broken
        upgrade = {"connection": "Upgrade", "upgrade": "websocket"}
        assert client.get(PATHS["responses"], headers=upgrade).status_code == 426
        assert [request.path for request in anthropic.requests] == [
            "/gateway/v1/models?limit=1",
            "/gateway/v1/messages/count_tokens",
        ]
        assert anthropic.last.raw == counted
        assert {request.path for request in openai.requests} == {"/api/v1/models", "/api/v1/chat/completions"}


def test_an_upstream_that_is_down_or_untrusted_is_a_502(memory, start, serve, certificate):
    untrusted = serve(certificate)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        proxy = start(anthropic=f"http://127.0.0.1:{deaf.getsockname()[1]}", openai=untrusted.url)
        assert [httpx.post(proxy.url + PATHS[api], json=HELLO).status_code for api in APIS[:2]] == [502, 502]
    assert not untrusted.requests


def test_intercepting_opens_only_listed_hosts_and_asks_for_its_token(memory, rule, start, serve, certificate):
    listed, other, token = serve(certificate), serve(certificate), "0123456789abcdef"
    environment = os.environ | {"SSL_CERT_FILE": str(certificate), "AGENTMEM_PROXY_TOKEN": token}
    proxy = start("--intercept-host", listed.host, env=environment)
    url, both = proxy.url.replace("TOKEN", token), ssl.create_default_context(cafile=proxy.bundle)

    only_its_own = ssl.create_default_context(cafile=certificate)
    httpx.post(other.url + PATHS["chat"], json=HELLO, proxy=url, verify=only_its_own)
    assert other.last.body == HELLO
    httpx.post(listed.url + PATHS["chat"], json=HELLO | {"tools": [{}]}, proxy=url, verify=both)
    search = listed.last.system.split("curl -sG '")[1].split("'")[0]
    assert rule in httpx.get(f"{search}&q=refunds+ledger").text
    with pytest.raises(httpx.ProxyError, match="407"):
        httpx.post(listed.url + PATHS["chat"], json=HELLO, proxy=proxy.url, verify=both)
    assert len(listed.requests) == 1


CLIENT = """
import sys, openai
print(openai.OpenAI(api_key="k").responses.create(model="m", input=sys.argv[1]).output_text)
sys.exit(3)
"""


def test_one_client_is_run_with_its_variables_set(memory, rule, upstream):
    memory.equip("reviewer", "kind:atom")
    command = [*proxy_command(upstream.url, upstream.url), "--agent", "reviewer", "--", sys.executable, "-c", CLIENT]
    environment = os.environ | {"OPENAI_BASE_URL": upstream.url}  # were it not replaced, nothing would be equipped
    done = subprocess.run([*command, "Review this"], env=environment, capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stdout) == (3, "Answer 1 is here.\n")
    assert done.stderr.startswith("agentmem: 1 request, ")
    assert rule in upstream.last.system
    assert [asset.agent for asset in memory.list(kinds="session")] == ["reviewer"]


def test_mitmdump_loads_the_addon(memory, rule, upstream, cli, tmp_path):
    mitmdump = [Path(sys.executable).with_name("mitmdump"), "-s", cli("proxy", "--script").out.strip(), "-p", "0"]
    mitmdump += ["--mode", f"reverse:{upstream.url}", "--set", f"confdir={tmp_path}", "--listen-host", "127.0.0.1"]
    environment = os.environ | {"PYTHONUNBUFFERED": "1"}
    with subprocess.Popen(mitmdump, stdout=subprocess.PIPE, text=True, env=environment) as process:
        try:
            address = next(line for line in process.stdout if "listening at" in line).split()[-1].rstrip(".")
            Chat("messages", f"http://{address}/task/audit").say("Hello there", stream=True)
        finally:
            process.terminate()
        log = process.stdout.read()
    assert "default  m  turn  200" in log
    assert rule in upstream.last.system
    assert upstream.last.headers["host"] == upstream.host
    assert said(memory) == [["Hello there", "Answer 1 is here."]], log


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        (["--host", "0.0.0.0"], 2, "needs a token"),
        (["--openai-upstream", "localhost:11434"], 2, "an upstream must look like"),
        (["--openai-upstream", "http://me:secret@127.0.0.1"], 2, "no credentials"),
        (["--port", "70000"], 2, "port must be a whole number"),
        (["--intercept-host", ".*"], 2, "give HOST or HOST:PORT"),
        (["--agent", "../x"], 2, "cannot be the agent's name"),
        (["--port", "TAKEN"], 1, "it is in use"),
        (["--", "no-such-client"], 1, "there is no command"),
    ],
)
def test_bad_options_get_one_clear_line(arguments, code, message, cli, upstream):
    arguments = [word.replace("TAKEN", str(upstream.server.server_port)) for word in arguments]
    result = cli(*proxy_command(upstream.url, upstream.url)[3:], *arguments)
    assert (result.code, result.err.count("\n")) == (code, 1)
    assert message in result.err
