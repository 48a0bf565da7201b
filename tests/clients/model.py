"""A scripted model on loopback, which speaks the streaming APIs of the clients and keeps every request."""

import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count

_ids = count(1)
_ASKS_FOR_SUMMARY = ("Respond with TEXT ONLY", "CONTEXT CHECKPOINT COMPACTION", "The history is being compacted")


@dataclass
class Reply:
    text: str = ""
    tool: str = ""
    input: dict = field(default_factory=dict)
    tokens: int = 1000  # the input tokens that it reports
    status: int = 200  # any other makes `text` an error's message
    is_cut_off: bool = False


@dataclass
class Request:
    path: str
    headers: dict
    body: dict

    @property
    def text(self):
        return json.dumps(self.body, ensure_ascii=False)

    @property
    def is_compaction(self):
        last = json.dumps((self.body.get("messages") or self.body.get("input") or [])[-2:])
        if any(request in last for request in _ASKS_FOR_SUMMARY):
            return True
        # opencode and Gemini CLI ask for a summary, as for a title, without tools.
        asks_title = "title generator" in self.text
        return not (self.body.get("tools") or "input" in self.body or asks_title) and "summar" in self.text.lower()

    @property
    def is_turn(self):
        """Not a title, a summary or a token count."""
        offers_tools = self.body.get("tools") or "input" in self.body
        return bool(offers_tools) and not self.is_compaction and "count" not in self.path.lower()


class Model:
    """Each turn takes the next of `script`. Anything else, and a turn past the script's end, gets "OK."."""

    def __init__(self):
        self.script, self.requests = [], []
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.model = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, daemon=True).start()

    @property
    def turns(self):
        return [request for request in self.requests if request.is_turn]

    def reply_to(self, request):
        self.requests.append(request)
        if request.is_turn:
            return self.script.pop(0) if self.script else Reply("OK.")
        return Reply("<summary>Some work was done.</summary>" if request.is_compaction else "OK.")

    def close(self):
        self._server.shutdown()
        self._server.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        path = self.path.partition("?")[0]
        reply = self.server.model.reply_to(Request(path, {k.lower(): v for k, v in self.headers.items()}, body))
        api = next((api for ending, api in _APIS.items() if path.endswith(ending)), None)
        if reply.status != 200:
            error = {"type": "error", "code": reply.status, "message": reply.text}
            self._send("application/json", json.dumps({"type": "error", "error": error}), reply.status)
        elif api is _chat and not body.get("stream"):
            choice = {"index": 0, "message": {"role": "assistant", "content": reply.text}, "finish_reason": "stop"}
            self._send("application/json", json.dumps({"id": "chat", "choices": [choice]}))
        elif api:
            named = "".join(f"{_event_line(event)}data: {json.dumps(event)}\n\n" for event in api(reply))
            self._send("text/event-stream", named)
        else:
            self._send("application/json", json.dumps({"input_tokens": 10, "totalTokens": 10, **next(_gemini(reply))}))

    def do_GET(self):
        self._send("text/plain", "", 426)  # on this status Codex gives up its websocket at once

    def _send(self, content_type, text, status=200):
        self.send_response(status)
        self.send_header("content-type", content_type)
        self.send_header("content-length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


def _event_line(event):
    return f"event: {event['type']}\n" if "type" in event else ""


def _anthropic(reply):
    usage = {"input_tokens": reply.tokens, "output_tokens": 20}
    message = {"id": f"msg_{next(_ids)}", "type": "message", "role": "assistant", "model": "mock", "content": []}
    yield {"type": "message_start", "message": message | {"usage": usage}}
    blocks = [({"type": "text", "text": ""}, {"type": "text_delta", "text": reply.text})] if reply.text else []
    if reply.tool:
        use = {"type": "tool_use", "id": f"toolu_{next(_ids)}", "name": reply.tool, "input": {}}
        blocks.append((use, {"type": "input_json_delta", "partial_json": json.dumps(reply.input)}))
    for index, (block, delta) in enumerate(blocks):
        yield {"type": "content_block_start", "index": index, "content_block": block}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    reason = "max_tokens" if reply.is_cut_off else "end_turn"
    yield {"type": "message_delta", "delta": {"stop_reason": "tool_use" if reply.tool else reason}, "usage": usage}
    yield {"type": "message_stop"}


def _responses(reply):
    number, items = next(_ids), []
    if reply.text:
        content = [{"type": "output_text", "text": reply.text}]
        items.append({"type": "message", "id": f"msg_{number}", "role": "assistant", "content": content})
    if reply.tool:
        call = {"type": "function_call", "id": f"fc_{number}", "call_id": f"call_{number}"}
        items.append(call | {"name": reply.tool, "arguments": json.dumps(reply.input)})
    yield {"type": "response.created", "response": {"id": f"resp_{number}"}}
    for index, item in enumerate(items):
        yield {"type": "response.output_item.done", "output_index": index, "item": item}
    usage = {"input_tokens": reply.tokens, "output_tokens": 20, "total_tokens": reply.tokens + 20}
    response = {"id": f"resp_{number}", "status": "completed", "output": items, "usage": usage}
    if reply.is_cut_off:
        response |= {"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}}
    yield {"type": f"response.{response['status']}", "response": response}


def _chat(reply):
    delta = {"role": "assistant", "content": reply.text}
    if reply.tool:
        function = {"name": reply.tool, "arguments": json.dumps(reply.input)}
        delta["tool_calls"] = [{"index": 0, "id": f"call_{next(_ids)}", "type": "function", "function": function}]
    yield {"id": "chat", "choices": [{"index": 0, "delta": delta}]}
    usage = {"prompt_tokens": reply.tokens, "completion_tokens": 20, "total_tokens": reply.tokens + 20}
    reason = "length" if reply.is_cut_off else "stop"
    end = {"index": 0, "delta": {}, "finish_reason": "tool_calls" if reply.tool else reason}
    yield {"id": "chat", "choices": [end], "usage": usage}


def _gemini(reply):
    parts = [{"text": reply.text}] if reply.text else []
    parts += [{"functionCall": {"name": reply.tool, "args": reply.input}}] if reply.tool else []
    usage = {"promptTokenCount": reply.tokens, "candidatesTokenCount": 20, "totalTokenCount": reply.tokens + 20}
    reason = "MAX_TOKENS" if reply.is_cut_off else "STOP"
    yield {
        "candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": reason}],
        "usageMetadata": usage,
    }


_APIS = {"/messages": _anthropic, "/responses": _responses, "/completions": _chat, ":streamGenerateContent": _gemini}
