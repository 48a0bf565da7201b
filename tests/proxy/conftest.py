import asyncio
import json
import os

import pytest
from mitmproxy.http import Request, Response
from mitmproxy.proxy.mode_specs import ProxyMode
from mitmproxy.test import tflow

from agentmem_cli.proxy.addon import Agentmem
from agentmem_cli.proxy.settings import Settings
from tests.proxy import upstream as mock
from tests.proxy.driving import PATHS, Proxy, proxy_command


@pytest.fixture(autouse=True)
def no_other_proxy(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy") or name == "SSL_CERT_FILE"]:
        monkeypatch.delenv(name)


@pytest.fixture
def serve():
    started = []
    yield lambda certificate="": started.append(mock.Upstream(str(certificate))) or started[-1]
    for upstream in started:
        upstream.close()


@pytest.fixture
def upstream(serve):
    return serve()


@pytest.fixture
def start(upstream, tmp_path):
    """Start the proxy in a process of its own."""
    started = []

    def start(*arguments, anthropic=None, openai=None, **options):
        command = proxy_command(anthropic or upstream.url, openai or upstream.url)
        started.append(Proxy([*command, *map(str, arguments)], tmp_path / "proxy.log", **options))
        return started[-1]

    yield start
    for proxy in started:
        proxy.process.kill()
        proxy.process.wait()


@pytest.fixture
def rule(memory):
    """Something that every loadout of the default agent holds."""
    return memory.remember("Refunds never skip the ledger.", type="constraint", pinned=True).text.strip()


@pytest.fixture
def certificate(tmp_path):
    return mock.write_certificate(tmp_path / "upstream.pem")


class Wire:
    """Calls the addon's hooks as mitmproxy does, with no socket. Each request is settled before the next."""

    def __init__(self, **options):
        self.options, self.lines, self.replies = options, [], 0

    def send(self, path, body=None, headers={}, answer=None, chosen={}):  # noqa: B006
        """Gives what went upstream, or the proxy's own response."""
        addon = Agentmem(Settings.read(self.options), chosen, lambda line, _: self.lines.append(line))
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
        request = Request.make("POST" if body else "GET", f"http://127.0.0.1:8096{PATHS.get(path, path)}", content)
        request.headers.update({"host": "127.0.0.1:8096"} | headers)
        flow = tflow.tflow(req=request)
        flow.client_conn.proxy_mode = ProxyMode.parse("reverse:http://127.0.0.1:1")
        addon.requestheaders(flow)
        asyncio.run(addon.request(flow))
        if not (own := flow.response):
            self._answer(addon, flow, answer or mock.Answer(f"Reply {self.replies + 1}."))
        addon.response(flow)
        addon.done()
        return own or mock.Received(request.path, dict(request.headers), request.raw_content)

    def _answer(self, addon, flow, answer):
        self.replies += 1
        flow.response = Response.make(answer.status)
        flow.response.raw_content = None
        addon.responseheaders(flow)
        if callable(flow.response.stream):
            api = mock.APIS.get(flow.request.path.rpartition("/")[2], mock.responses)
            whole, _ = api(answer.text, answer, self.replies, b'"thinking"' in flow.request.raw_content)
            flow.response.stream(json.dumps(whole).encode())


@pytest.fixture
def wire():
    return Wire()
