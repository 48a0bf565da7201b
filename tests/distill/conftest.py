import itertools
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from agentmem_cli.distill import llm


@pytest.fixture
def tell(memory, chat):
    """Import a chat and distill it. Gives the report."""
    numbers = itertools.count()

    def tell(*turns, date="2026-02-02", through=None):
        through = through or memory
        through.import_(chat(f"chat-{next(numbers)}", *turns, date=date))
        return through.distill()

    return tell


@pytest.fixture
def atoms(memory):
    """The texts of the atoms with a status, in every project."""

    def atoms(status="active"):
        found = memory.list(kinds="atom", all=True, all_projects=True)
        return sorted(atom.text.strip() for atom in found if atom.status == status)

    return atoms


class Model(BaseHTTPRequestHandler):
    """Gives the server's `replies` to extraction and its `decisions` to consolidation, each in turn, the last for ever.

    One is text, an HTTP status, a status or "cut off" with a text, or None to die half way.
    """

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((self.headers, request))
        prompt = request["messages"][-1]["content"]
        names = re.findall(r"(?m)^(c\d+) ", prompt)
        queue = self.server.decisions if names else self.server.replies
        reply = queue.pop(0) if len(queue) > 1 else queue[0]
        if reply == "add all":
            reply = json.dumps({"memories": [{"action": "add", "from": [name]} for name in names]})
        status, reply = (reply, "") if isinstance(reply, int) else reply if isinstance(reply, tuple) else (200, reply)
        is_cut_off = status == "cut off"
        body = {
            "choices": [{"message": {"content": reply}, "finish_reason": "length" if is_cut_off else "stop"}],
            "content": [{"type": "text", "text": reply}],
            "stop_reason": "max_tokens" if is_cut_off else "end_turn",
            "usage": {"prompt_tokens": 70, "completion_tokens": 9, "input_tokens": 70, "output_tokens": 9},
        }
        data = json.dumps(body if status in (200, "cut off") else {"error": {"message": reply}}).encode()
        self.send_response(200 if is_cut_off else status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data[:20] if reply is None else data)

    def log_message(self, *_):
        pass


@pytest.fixture
def model(monkeypatch):
    monkeypatch.setattr(llm, "FIRST_WAIT", 0)
    server = ThreadingHTTPServer(("127.0.0.1", 0), Model)
    server.requests, server.replies, server.decisions = [], ['{"atoms": []}'], ["add all"]
    server.prompts = lambda: [request["messages"][-1]["content"] for _, request in server.requests]
    threading.Thread(target=server.serve_forever, args=[0.01]).start()
    for name, value in {"URL": f"http://127.0.0.1:{server.server_port}", "MODEL": "m", "KEY": "dummy-key"}.items():
        monkeypatch.setenv(f"AGENTMEM_LLM_{name}", value)
    yield server
    server.shutdown()
    server.server_close()
