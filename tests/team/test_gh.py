"""The real `gh`, against a mock of GitHub's REST API on this machine."""

import json
import shutil
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs, urlsplit

import pytest

pytestmark = pytest.mark.skipif(not shutil.which("gh"), reason="gh is not installed")

HOST = "github.localhost"  # gh's name for a development server, which it calls over plain HTTP
PULLS = "/repos/shop/memory/pulls"


class MockGitHub(BaseHTTPRequestHandler):
    """gh reaches it as its HTTP proxy, so each request's path is a whole URL."""

    def do_GET(self):
        [head] = parse_qs(urlsplit(self.path).query)["head"]
        self.answer(PULLS, [pull for pull in self.server.pulls if f"shop:{pull['head']}" == head])

    def do_POST(self):
        number = len(self.server.pulls) + 1
        pull = self.body() | {"number": number, "html_url": f"https://{HOST}/shop/memory/pull/{number}"}
        self.server.pulls.append(pull)
        self.answer(PULLS, pull)

    def do_PATCH(self):
        number = int(self.path.rpartition("/")[2])
        self.server.pulls[number - 1] |= self.body()
        self.answer(f"{PULLS}/{number}", self.server.pulls[number - 1])

    def body(self):
        """gh sends its standard input in chunks."""
        data = b""
        while size := int(self.rfile.readline(), 16):
            data += self.rfile.read(size)
            self.rfile.readline()
        self.rfile.readline()
        return json.loads(data)

    def answer(self, path, value):
        status = 200
        if urlsplit(self.path).path != path:
            status, value = 404, {"message": "Not Found"}
        elif self.headers["Authorization"] != "token dummy":
            status, value = 401, {"message": "Bad credentials"}
        data = json.dumps(value).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


@pytest.fixture
def pulls(team, home, monkeypatch):
    server = HTTPServer(("127.0.0.1", 0), MockGitHub)
    server.pulls = []
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    (home / ".gitconfig").write_text(f'[url "{team.remote}"]\n\tinsteadOf = https://{HOST}/shop/memory.git\n')
    proxy = f"http://127.0.0.1:{server.server_port}"
    for name, value in {"http_proxy": proxy, "https_proxy": proxy, "no_proxy": ""}.items():
        monkeypatch.setenv(name, value)
        monkeypatch.setenv(name.upper(), value)
    monkeypatch.setenv("GH_CONFIG_DIR", str(home / "gh"))
    monkeypatch.setenv("GH_NO_UPDATE_NOTIFIER", "1")
    monkeypatch.setenv("GH_TELEMETRY", "0")
    for name in ("GH_TOKEN", "GH_ENTERPRISE_TOKEN"):
        monkeypatch.setenv(name, "dummy")
    yield server.pulls
    server.shutdown()
    server.server_close()


def test_a_pull_request_is_opened_and_then_updated(pulls, new_user, monkeypatch):
    mei = new_user("mei")
    mei.teams.join(f"https://{HOST}/shop/memory.git")
    mine = mei.memory.remember("@here {owner} keeps event IDs for 30 days.").id
    first = mei.teams.share(mine)
    [pull] = pulls
    assert (first.url, pull["head"], pull["base"]) == (f"https://{HOST}/shop/memory/pull/1", first.branch, "main")
    assert pull["title"] == "Add: @here {owner} keeps event IDs for 30 days." and "## Who will see it" in pull["body"]

    mei.memory.edit(mine, "Event IDs are kept for 60 days.")
    assert mei.teams.share(mine).url == first.url
    [pull] = pulls
    assert "60 days" in pull["title"] and "60 days" in pull["body"]

    for name in ("GH_TOKEN", "GH_ENTERPRISE_TOKEN"):
        monkeypatch.setenv(name, "expired")
    failed = mei("share", mine, "--yes")
    assert failed.code == 0 and "Bad credentials" in failed.err and "Open the pull request at" in failed.err
