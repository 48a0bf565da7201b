"""A model server on loopback that speaks the three APIs, and refuses a reply that comes back behind another prefix."""

import ipaddress
import json
import ssl
import threading
import zlib
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import brotli
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from mitmproxy.net import encoding as codecs


@dataclass
class Answer:
    text: str = ""
    command: str = ""  # asks for the Bash tool
    tokens: int = 100  # of input, of which 40 were cached
    status: int = 200
    encoding: str = ""
    pause: threading.Event | None = None  # waited for after the first word
    dies: bool = False  # after the first word


@dataclass
class Received:
    path: str
    headers: dict
    raw: bytes

    @property
    def body(self):
        return json.loads(self.raw)

    @property
    def system(self):
        body = self.body
        first = next(iter(body.get("messages", [])), {})
        return (
            body.get("system") or body.get("instructions") or (first.get("role") == "system" and first["content"]) or ""
        )


@dataclass
class Upstream:
    certificate: str = ""
    script: list[Answer] = field(default_factory=list)
    requests: list[Received] = field(default_factory=list)
    prefixes: dict[str, list] = field(default_factory=dict)  # what stood before each numbered answer

    def __post_init__(self):
        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.server.upstream, self.server.handle_error = self, lambda *_: None
        if self.certificate:
            use_tls(self.server, self.certificate)
        self.host = f"127.0.0.1:{self.server.server_port}"
        self.url = f"http{'s' * bool(self.certificate)}://{self.host}"
        threading.Thread(target=self.server.serve_forever, args=(0.02,), daemon=True).start()

    @property
    def last(self):
        return self.requests[-1]

    def close(self):
        self.server.shutdown()
        self.server.server_close()

    def keeps_prefix(self, body, text):
        history = body.get("messages") or body["input"]
        history = [{"role": "user", "content": history}] if isinstance(history, str) else history
        prefix = [body.get("system"), body.get("instructions"), body.get("tools"), *history]
        self.prefixes[text] = prefix
        return all(
            prefix[:at] == before
            for at, message in enumerate(prefix)
            for said, before in self.prefixes.items()
            if said.startswith("Answer ") and at > 2 and message.get("role") == "assistant" and said in str(message)
        )


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        upstream, raw = self.server.upstream, self.rfile.read(int(self.headers.get("content-length", 0)))
        upstream.requests.append(Received(self.path, {k.lower(): v for k, v in self.headers.items()}, raw))
        answer, number = upstream.script.pop(0) if upstream.script else Answer(), len(upstream.requests)
        api = APIS.get(self.path.partition("?")[0].rpartition("/")[2])
        text = answer.text or f"Answer {number} is here."
        try:
            body = json.loads(raw)
            is_stable = upstream.keeps_prefix(body, text)
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
            api = None
        if answer.status != 200:
            self.whole(answer.status, {"error": {"message": answer.text}})
        elif api is None:
            self.whole(200, {"echo": len(raw)})
        elif not is_stable:
            self.whole(400, {"error": {"message": "the prefix changed"}})
        else:
            whole, events = api(text, answer, number, "thinking" in body)
            self.stream(events, answer) if body.get("stream") else self.whole(200, whole, answer.encoding)

    do_GET = do_POST

    def whole(self, status, record, encoding=""):
        data = compressor(encoding)(json.dumps(record).encode(), True)
        self.start(status, "application/json", encoding, {"content-length": len(data), "retry-after": 7})
        self.wfile.write(data)

    def stream(self, events, answer):
        self.start(200, "text/event-stream", answer.encoding, {"transfer-encoding": "chunked"})
        compress, words = compressor(answer.encoding), 0
        for event in events:
            words += (is_word := event.pop("is_word", False))
            name = f"event: {event['type']}\n" if "type" in event else ""
            data = compress(f"{name}data: {json.dumps(event)}\n\n".encode(), event is events[-1])
            self.wfile.write(b"%x\r\n%b\r\n" % (len(data), data))
            if is_word and words == 1 and answer.dies:
                self.close_connection = True
                return
            if is_word and words == 1 and answer.pause:
                assert answer.pause.wait(30)
        self.wfile.write(b"0\r\n\r\n")

    def start(self, status, content_type, encoding, headers):
        self.send_response(status)
        for name, value in (headers | {"content-type": content_type, "content-encoding": encoding}).items():
            if value:
                self.send_header(name, value)
        self.end_headers()

    def log_message(self, *_):
        pass


def write_certificate(file):
    """A self-signed certificate for 127.0.0.1, with its key in the same file."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=upstream")
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1))
    names = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    signed, pem = builder.add_extension(names, False).sign(key, hashes.SHA256()), serialization.Encoding.PEM
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    file.write_bytes(signed.public_bytes(pem) + secret)
    return file


def use_tls(server, certificate):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate)
    server.socket = context.wrap_socket(server.socket, server_side=True)


def compressor(encoding):
    """Each piece can be decoded as soon as it has come."""
    if encoding == "gzip":
        gzip = zlib.compressobj(wbits=31)
        return lambda data, last: gzip.compress(data) + gzip.flush(zlib.Z_FINISH if last else zlib.Z_SYNC_FLUSH)
    if encoding == "br":
        br = brotli.Compressor()
        return lambda data, last: br.process(data) + (br.finish() if last else br.flush())
    return lambda data, _: codecs.encode(data, encoding or "identity")


def words_of(text):
    return [word if at == 0 else f" {word}" for at, word in enumerate(text.split(" "))]


def messages(text, answer, number, thinks):
    blocks = [{"type": "thinking", "thinking": "", "signature": f"signed-{number}"}] * thinks
    blocks += [{"type": "text", "text": text}]
    if answer.command:
        blocks += [{"type": "tool_use", "id": f"call_{number}", "name": "Bash", "input": {"command": answer.command}}]
    usage = {"input_tokens": answer.tokens - 40, "cache_read_input_tokens": 40, "output_tokens": 7}
    whole = {"id": f"msg_{number}", "type": "message", "role": "assistant", "content": blocks, "usage": usage}
    events = [{"type": "message_start", "message": whole | {"content": [], "usage": usage | {"output_tokens": 1}}}]
    for index, block in enumerate(blocks):
        start, delta = {"type": "content_block_start", "index": index}, {"type": "content_block_delta", "index": index}
        events += [start | {"content_block": block | {name: "" for name in ("text", "signature") if name in block}}]
        if "signature" in block:
            events += [delta | {"delta": {"type": "signature_delta", "signature": block["signature"]}}]
        for word in words_of(text) if "text" in block else ():
            events += [delta | {"delta": {"type": "text_delta", "text": word}, "is_word": True}]
        events += [{"type": "content_block_stop", "index": index}]
    end = {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": {"output_tokens": 7}}
    return whole, [*events, end, {"type": "message_stop"}]


def completions(text, answer, number, _):
    function = {"name": "Bash", "arguments": json.dumps({"command": answer.command})}
    calls = {"tool_calls": [{"index": 0, "id": f"call_{number}", "function": function}]} if answer.command else {}
    usage = {"prompt_tokens": answer.tokens, "completion_tokens": 7, "prompt_tokens_details": {"cached_tokens": 40}}
    events = [{"choices": [{"index": 0, "delta": {"content": word}}], "is_word": True} for word in words_of(text)]
    events += [{"choices": [{"index": 0, "delta": calls, "finish_reason": "stop"}]}, {"choices": [], "usage": usage}]
    return {
        "choices": [{"index": 0, "message": {"role": "assistant", "content": text} | calls}],
        "usage": usage,
    }, events


def responses(text, answer, number, _):
    output = [{"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]}]
    if answer.command:
        arguments = json.dumps({"command": answer.command})
        output += [{"type": "function_call", "call_id": f"call_{number}", "name": "Bash", "arguments": arguments}]
    usage = {"input_tokens": answer.tokens, "output_tokens": 7, "input_tokens_details": {"cached_tokens": 40}}
    whole = {"id": f"resp_{number}", "object": "response", "status": "completed", "output": output, "usage": usage}
    events = [{"type": "response.created", "response": {"id": whole["id"], "status": "in_progress", "output": []}}]
    events += [{"type": "response.output_text.delta", "delta": word, "is_word": True} for word in words_of(text)]
    events += [{"type": "response.output_item.done", "item": item} for item in output]
    return whole, [*events, {"type": "response.completed", "response": whole}]


APIS = {"messages": messages, "completions": completions, "responses": responses}
