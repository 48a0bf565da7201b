import html
import re
import shutil
import ssl
import threading
from contextlib import ExitStack
from types import SimpleNamespace

import httpx
import pytest
import uvicorn

from agentmem_cli import Memory
from agentmem_cli.hub import app
from agentmem_cli.hub.server import Server
from agentmem_cli.hub.tenants import Tenants
from agentmem_cli.hub.tokens import Tokens, data_folder
from agentmem_cli.workspace.templates import shipped

NO_TLS = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)  # spares each client the loading of every certificate


@pytest.fixture
def tokens():
    return Tokens(data_folder(None))


@pytest.fixture
def serve(tokens):
    """Serve a workspace from a thread, on a free loopback port. Gives the server and a client of it."""
    with ExitStack() as cleanup:

        def serve(memory, **options):
            server = Server(Tenants(memory, data_folder(None)), tokens, **options)
            listener = cleanup.enter_context(app.listen("127.0.0.1", 0))
            web = uvicorn.Server(uvicorn.Config(app.application(server), log_config=None, ws="none"))
            thread = threading.Thread(target=web.run, args=[[listener]])
            thread.start()
            cleanup.callback(thread.join)
            cleanup.callback(setattr, web, "should_exit", True)
            settings = {"follow_redirects": True, "trust_env": False, "timeout": 60, "verify": NO_TLS}
            return server, cleanup.enter_context(httpx.Client(base_url=app.url_of(listener), **settings))

        yield serve


class Api:
    def __init__(self, server, client):
        self.server, self.client = server, client

    def send(self, route, bearer="anything", headers=(), **body):
        sent = {"Authorization": f"Bearer {bearer}", "x-tdai-service-id": "tests", **dict(headers)}
        return self.client.post(route if route[0] == "/" else f"/v3/{route}", json=body, headers=sent)

    def __call__(self, route, **body):
        answer = self.send(route, **body).json()
        assert (answer["code"], answer["message"]) == (0, "ok")
        return answer.get("data")

    def say(self, *texts, **identity):
        messages = [{"role": "user", "content": text} if isinstance(text, str) else text for text in texts]
        return self("conversation/add", messages=messages, **identity)["accepted_ids"]

    def distill(self):
        """What the server's own process would do a second later, were background work not off in tests."""
        for tenant in self.server.tenants.all():
            self.server.tenants.memory(tenant).distill()

    def texts(self, route, **body):
        data = self(route, **body)
        return [item["content"] for item in data.get("messages", data.get("items"))]


@pytest.fixture
def api(serve, memory):
    return Api(*serve(memory))


class Visitor:
    def __init__(self, server, client, key=None):
        self.server, self.client = server, client
        self.get = client.get
        assert client.post("/sign-in", data={"key": key or server.sign_in_key}).status_code == 200

    def field(self, address, name):
        return html.unescape(re.search(rf'name="{name}" value="([^"]*)"', self.get(address).text)[1])

    def post(self, address, **form):
        return self.client.post(address, data={"csrf": self.field("/workspaces", "csrf"), **form})


@pytest.fixture
def visit(serve):
    return lambda memory, key=None: Visitor(*serve(memory), key)


@pytest.fixture
def hub(visit, memory):
    return visit(memory)


@pytest.fixture
def example(tmp_path):
    """A copy of the example workspace."""
    shutil.copytree(shipped("examples") / "workspace", tmp_path / "example")
    return Memory.init(tmp_path / "example")


@pytest.fixture
def shop(memory, tmp_path, git):
    """A team on a bare remote: Asha is its admin, and Ravi a member with a workspace of his own."""
    remote = tmp_path / "shop.git"
    git(tmp_path, "init", "--bare", "-b", "main", remote)
    memory.teams.create("shop", str(remote), email="asha@example.com")
    memory.teams.accept(memory.teams.add("ravi", emails=["ravi@example.com"]).id)
    ravi = Memory.init(tmp_path / "ravi", "ravi")
    ravi.teams.join(str(remote), "shop")
    return SimpleNamespace(remote=remote, ravi=ravi)


@pytest.fixture
def payments(memory, project, git):
    """A small repository with a code graph."""
    folder = project()
    files = {
        "pay/ledger.py": "def post_entry(amount):\n    return amount\n",
        "pay/refunds.py": "from pay.ledger import post_entry\ndef refund(amount):\n    return post_entry(-amount)\n",
        "tests/test_refunds.py": "from pay.refunds import refund\n\n\ndef test_refund():\n    assert refund(1) == -1\n",
    }
    for path, text in files.items():
        (folder / path).parent.mkdir(exist_ok=True)
        (folder / path).write_text(text)
    git(folder, "add", ".")
    git(folder, "commit", "-m", "Start")
    memory.code.add(folder)
    return folder
