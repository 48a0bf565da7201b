"""Whatever a release made public keeps working. Additions pass, and removals fail.

Each folder of tests/releases/ was recorded from that release by `python -m scripts.surface`. Never record one again.
"""

import inspect
import json
import os
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import httpx
import pytest
import yaml

import agentmem_cli
from scripts.surface import commands, installed, json_output, library, mcp_tools, routes
from scripts.surface.fields import field_breaks, fields_of
from scripts.surface.scratch import agentmem, in_project

RELEASES = sorted((Path(__file__).parent / "releases").iterdir())
LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
RULE = "Deploys are frozen on Fridays."


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def recorded(request):
    return lambda part: yaml.load((request.param / f"{part}.yaml").read_text(encoding="utf-8"), LOADER)


def test_the_library_keeps_its_types_paths_and_signatures(recorded):
    assert list(library.breaks(recorded("library"))) == []


def test_the_command_line_keeps_its_commands_and_flags(recorded):
    assert list(commands.breaks(recorded("commands"))) == []


def test_every_public_type_can_be_imported_from_the_package():
    exported = {getattr(agentmem_cli, name) for name in agentmem_cli.__all__ if name != "__version__"}
    assert exported == set(library.public_types()), "bring agentmem_cli/public.py and docs/library.md up to date"


def test_importing_the_package_loads_no_public_type_until_it_is_asked_for():
    program = "import sys; from agentmem_cli import Memory, errors; print('agentmem_cli.public' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "False\n"


def test_commands_print_the_same_json_fields(recorded):
    assert list(json_output.breaks(recorded("json_output"))) == []


def test_the_server_answers_the_same_routes(recorded):
    assert list(routes.breaks(recorded("routes"))) == []


def test_mcp_offers_the_same_tools(recorded):
    assert list(mcp_tools.breaks(recorded("mcp_tools"))) == []


@pytest.fixture
def checkout():
    with in_project() as folder:
        agentmem(f"remember '{RULE}' --pin")
        yield folder


def run_session_start(files, checkout):
    """Run the hook as its client would, and give what the agent is told."""
    if plugins := [file for file in files if file.suffix == ".js"]:
        return run_plugin(plugins[0], checkout)
    settings = [json.loads(file.read_text(encoding="utf-8")) for file in files if file.suffix == ".json"]
    [[group]] = [found["hooks"]["SessionStart"] for found in settings if "hooks" in found]
    event = json.dumps({"hook_event_name": "SessionStart", "session_id": "talk", "cwd": str(checkout)})
    reply = subprocess.check_output(group["hooks"][0]["command"], shell=True, input=event, text=True)
    return json.loads(reply)["hookSpecificOutput"]["additionalContext"]


def run_plugin(plugin, checkout):
    if not shutil.which("node"):
        pytest.skip("opencode's plugin needs Node")
    host = """
    const hooks = await Agentmem({ directory: process.cwd() }), system = []
    await hooks["experimental.chat.system.transform"]({ sessionID: "talk" }, { system })
    console.log(system.join())
    """
    program = plugin.read_text(encoding="utf-8") + host
    return subprocess.check_output(["node", "--input-type=module"], input=program, text=True, cwd=checkout)


@pytest.mark.parametrize("scope", ["", " --global"])
@pytest.mark.parametrize("client", installed.CLIENTS)
def test_installed_hooks_run_are_recognised_and_can_be_removed(recorded, checkout, home, client, scope):
    files = installed.install(recorded("installed")[client + scope], checkout)
    assert RULE in run_session_start(files, checkout)

    findings = json.loads(agentmem("doctor --json"))
    [status] = [finding["status"] for finding in findings if finding["check"] == client]
    assert status != "error"
    assert [finding for finding in findings if finding["check"] == "hook error"] == []

    again = f"agentmem connect {client}{scope}"
    assert again in [finding["fix"] for finding in findings]
    assert json.loads(agentmem("status --json"))["reconnect"] == {client: again}

    agentmem(f"disconnect {client}{scope}")
    left = [file for file in files if file.exists() and not file.is_relative_to(home / ".local")]
    assert [file for file in left if "agentmem" in file.read_text(encoding="utf-8")] == []


class Echo(BaseHTTPRequestHandler):
    """A model server that answers with the request."""

    def do_POST(self):
        sent = self.rfile.read(int(self.headers["content-length"])).decode()
        answer = json.dumps({"path": self.path, "sent": sent}).encode()
        self.send_response(200)
        self.send_header("content-length", str(len(answer)))
        self.end_headers()
        self.wfile.write(answer)


@pytest.fixture
def upstream():
    with ThreadingHTTPServer(("127.0.0.1", 0), Echo) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_mitmdump_loads_the_addon_from_its_released_path_with_its_settings(checkout, home, upstream, tmp_path):
    script = Path(agentmem("proxy --script").strip())
    assert script.parts[-3:] == ("agentmem_cli", "proxy", "script.py")  # people have saved this path
    config = home / ".config/agentmem/config.yaml"
    config.parent.mkdir(parents=True, exist_ok=True)
    config.write_text(f"proxy:\n  anthropic_upstream: {upstream}/from-config\n")
    variables = os.environ | {"AGENTMEM_PROXY_OPENAI_UPSTREAM": f"{upstream}/from-variable", "PYTHONUNBUFFERED": "1"}
    command = [Path(sys.executable).with_name("mitmdump"), "-s", script, "--mode", f"reverse:{upstream}"]
    command += ["--listen-host", "127.0.0.1", "-p", "0", "--set", f"confdir={tmp_path}"]
    request = {"model": "m", "max_tokens": 1000, "messages": [{"role": "user", "content": "When can I deploy?"}]}

    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=variables) as mitmdump:
        try:
            listening = next(line for line in mitmdump.stdout if "listening at" in line)
            address = listening.split()[-1].rstrip(".")
            with httpx.Client(base_url=f"http://{address}/agent/default", trust_env=False) as client:
                anthropic = client.post("/v1/messages", json=request, timeout=60).json()
                openai = client.post("/v1/chat/completions", json=request, timeout=60).json()
        finally:
            mitmdump.terminate()
    assert (anthropic["path"], openai["path"]) == ("/from-config/v1/messages", "/from-variable/v1/chat/completions")
    assert RULE in anthropic["sent"]
    assert RULE in openai["sent"]


@pytest.mark.parametrize(
    ("today", "is_broken"),
    [
        ([{"id": "b", "date": "2026-02-03", "added": 1}], False),
        ([{"id": "b"}], True),
        ([{"id": 7, "date": None}], True),
        ({"hits": [{"id": "b", "date": None}]}, True),
    ],
)
def test_a_json_answer_may_only_grow(today, is_broken):
    released = {"search": fields_of([{"id": "a", "date": None}])}
    assert any(field_breaks(released, {"search": fields_of(today)})) == is_broken


@pytest.mark.parametrize(
    ("today", "is_broken"),
    [
        (lambda text, limit=10, *, tags=(): None, False),
        (lambda text, limit=10, added=None, *, tags=(), branch="": None, False),
        (lambda text, limit=10, tags=(): None, False),
        (lambda text, limit=10: None, True),
        (lambda query, limit=10, *, tags=(): None, True),
        (lambda text, added=None, limit=10, *, tags=(): None, True),
        (lambda text, *, limit=10, tags=(): None, True),
        (lambda text, limit=5, *, tags=(): None, True),
        (lambda text, limit=10, *, tags: None, True),
        (lambda text, limit=10, *, tags=(), added: None, True),
    ],
)
def test_a_signature_may_only_grow(today, is_broken):
    released = inspect.signature(lambda text, limit=10, *, tags=(): None)
    assert any(library.signature_breaks(released, inspect.signature(today))) == is_broken


@pytest.mark.parametrize(
    ("part", "record"),
    [
        (library, {"agentmem_cli.nowhere.Hit": {}}),
        (library, {"agentmem_cli.memory.Memory": {"recite": "()"}}),
        (library, {"agentmem_cli.memory.Memory": {"status": "attribute"}}),
        (library, {"agentmem_cli.memory.Memory": {"show": "(reference) -> agentmem_cli.memory.Status"}}),
        (library, {"agentmem_cli.errors.UsageError": {"(bases)": ["builtins.OSError"]}}),
        (commands, {"agentmem recite": {}}),
        (commands, {"agentmem show": {"argument 1": "value required", "--aloud": "switch"}}),
        (commands, {"agentmem show": {"argument 1": "value"}}),
    ],
)
def test_a_removal_is_noticed(part, record):
    assert len(list(part.breaks(record))) == 1
