"""Real agents, unchanged, through the real proxy."""

import json
import os
import re
import subprocess

import pytest

from tests.clients.conftest import KEY, program
from tests.clients.model import Reply
from tests.proxy.driving import Proxy, proxy_command, recorded
from tests.proxy.upstream import use_tls, write_certificate

pytestmark = pytest.mark.clients

RULE = "Refunds never skip the ledger."
PROMPT = "Find out why the build fails."


@pytest.fixture
def folder(memory, project):
    memory.as_(project="git.example.com/shop/payments").remember(RULE, type="constraint", pinned=True)
    memory.as_(project="git.example.com/shop/search").remember("Another project's rule.", pinned=True)
    return project()


@pytest.fixture
def proxy(folder, model, tmp_path):
    """Started outside the project, which it has to learn from the client."""
    proxy = Proxy(proxy_command(model.url, model.url), tmp_path / "proxy.log")
    yield proxy
    proxy.process.kill()
    proxy.process.wait()


def loadouts(requests):
    return {tuple(re.findall(r"<agentmem-memory>.*?</agentmem-memory>", request.text)[:1]) for request in requests}


def assert_one_loadout(requests):
    ((loadout,),) = loadouts(requests)
    assert RULE in loadout
    assert "Another project" not in loadout
    assert "Payouts" not in loadout
    return loadout


def assert_recorded_once(memory, client):
    (session,) = memory.list(kinds="session")
    assert (session.fields["client"], session.project) == (client, "git.example.com/shop/payments")
    (messages,) = recorded(memory).values()
    assert [message.text for message in messages if message.role == "user"] == [PROMPT, "Thanks."]
    assert [message.text for message in messages if message.role == "assistant"] == ["Looking.", "Found it.", "OK."]
    assert [(message.name, message.target) for message in messages if message.role == "tool"] == [("run", "ls nothing")]
    return messages


def test_claude_is_equipped_through_tools_resuming_and_compaction(claude, proxy, model, memory, folder):
    model.script = [Reply("Looking.", "Bash", {"command": "ls nothing"}), Reply("Found it.")]
    assert "Found it." in claude(folder, PROMPT, url=proxy.url)
    memory.remember("Payouts run at noon.", pinned=True)
    claude(folder, "/compact", "-c", url=proxy.url)
    claude(folder, "Thanks.", "-c", url=proxy.url)
    proxy.stop()

    (compaction,) = [request for request in model.requests if request.is_compaction]
    assert_one_loadout([*model.turns, compaction])
    assert "cache_control" not in model.turns[0].body["system"][-1]
    assert any(message.failed for message in assert_recorded_once(memory, "claude-code"))
    assert PROMPT in memory.show("memory/context-snapshot.md").text


def test_codex_is_equipped_through_tools_resuming_and_compaction(codex, proxy, model, memory, folder):
    options = {"url": f"{proxy.url}/v1", "config": ["model_auto_compact_token_limit=50000"]}
    model.script = [Reply("Looking.", "exec_command", {"cmd": "ls nothing"}, tokens=60_000), Reply("Found it.")]
    assert "Found it." in codex(folder, PROMPT, **options)
    memory.remember("Payouts run at noon.", pinned=True)
    codex(folder, "Thanks.", resume=True, **options)
    proxy.stop()

    assert any(request.is_compaction for request in model.requests)
    assert_one_loadout(model.requests)
    assert any(message.failed for message in assert_recorded_once(memory, "codex"))
    assert PROMPT in memory.show("memory/context-snapshot.md").text


def test_opencode_is_equipped_but_for_its_title(opencode, proxy, model, memory, folder):
    model.script = [Reply("Looking.", "bash", {"command": "ls nothing", "description": "List"}), Reply("Found it.")]
    opencode(folder, "run", "Hello", url=f"{proxy.url}/v1")
    proxy.stop()

    assert_one_loadout(model.turns)
    assert loadouts(request for request in model.requests if not request.is_turn) == {()}
    (messages,) = recorded(memory).values()
    assert [message.role for message in messages] == ["user", "assistant", "tool", "assistant"]


def test_claude_searches_as_its_loadout_tells_it(claude, proxy, model, memory, folder):
    claude(folder, PROMPT, url=proxy.url)
    memory.remember("The staging database listens on port 6543.")
    search = re.search(r"`(curl .*?)`", assert_one_loadout(model.turns))[1].replace("QUESTION", "staging database")
    model.script = [Reply("Searching.", "Bash", {"command": search})]
    claude(folder, "Which port?", "-c", url=proxy.url)
    proxy.stop()

    assert "6543" in json.dumps(model.turns[-1].body["messages"])
    assert "6543" not in str(recorded(memory))


@pytest.mark.parametrize(
    "client",
    [
        ["claude", "-p", PROMPT],
        ["codex", "exec", "-c", "features.plugins=false", "-c", "features.apps=false", "-m", "gpt-5.5", PROMPT],
    ],
    ids=lambda client: client[0],
)
@pytest.mark.parametrize("mode", ["reverse", "intercept"])
def test_one_command_runs_the_client(client, mode, model, memory, folder, home):
    """Codex's built-in provider also has to be talked out of its websocket."""
    url, options, pointed = model.url, [], {}
    if mode == "intercept":
        use_tls(model._server, certificate := write_certificate(home / "model.pem"))
        url, options = url.replace("http:", "https:"), ["--intercept-host", url.removeprefix("http://")]
        pointed = {"SSL_CERT_FILE": str(certificate), "ANTHROPIC_BASE_URL": url}
        client = [*client, *["-c", f'openai_base_url="{url}/v1"'] * (client[0] == "codex")]
    kept = {name: value for name, value in os.environ.items() if name.startswith(("XDG_", "AGENTMEM_", "PYTHONPATH"))}
    quiet = {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1", "ANTHROPIC_API_KEY": KEY, "CODEX_API_KEY": KEY}
    done = subprocess.run(
        [*proxy_command(url, url), *options, "--", program(client[0]), *client[1:]],
        cwd=folder,
        env={"HOME": str(home), "PATH": os.environ["PATH"], **kept, **quiet, **pointed},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=240,
    )
    assert (done.returncode, done.stdout.strip()) == (0, "OK."), done.stderr
    assert_one_loadout(model.turns)
    assert [[message.text for message in messages] for messages in recorded(memory).values()] == [[PROMPT, "OK."]]
