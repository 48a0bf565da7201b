"""What the proxy adds, beside a direct connection and a bare mitmdump. All of it runs on loopback, in a scratch home.

python benchmarks/proxy.py [--requests 5000] [--atoms 1000]
"""

import argparse
import asyncio
import json
import os
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import corpus

STREAMS, EVENTS, EVENT_GAP = 50, 100, 0.02
ROUNDS, TURNS = 300, 20  # requests timed, and requests in a conversation


def chunk(event: dict) -> bytes:
    data = f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode()
    return b"%x\r\n%b\r\n" % (len(data), data)


async def answer(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    """The model. Each event's text is the time at which it was sent."""
    while head := await read_head(reader):
        await reader.readexactly(int(re.search(rb"(?i)content-length: (\d+)", head)[1]))
        writer.write(b"HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\ntransfer-encoding: chunked\r\n\r\n")
        writer.write(chunk({"type": "content_block_start", "content_block": {"type": "text", "text": ""}}))
        for _ in range(EVENTS if b"x-long" in head else 0):
            await asyncio.sleep(EVENT_GAP)
            writer.write(chunk({"type": "content_block_delta", "delta": {"text": f" @{time.time():.6f}@"}}))
        writer.write(chunk({"type": "message_stop"}) + b"0\r\n\r\n")


async def read_head(reader: asyncio.StreamReader) -> bytes:
    try:
        return await reader.readuntil(b"\r\n\r\n")
    except (asyncio.IncompleteReadError, ConnectionError):
        return b""


async def serve_model() -> None:
    server = await asyncio.start_server(answer, "127.0.0.1", 0)
    print(f"127.0.0.1:{server.sockets[0].getsockname()[1]}", flush=True)
    await server.serve_forever()


class Agent:
    """A conversation of about 50 KB a request, on one connection. Each request ends in a new prompt."""

    def __init__(self, port: int, session: str) -> None:
        self.port, self.session, self.rng, self.connection = port, session, random.Random(session), None
        tools = [{"name": f"tool{number}", "description": self.prose(1000)} for number in range(20)]
        self.body = {"model": "m", "stream": True, "system": [{"type": "text", "text": self.prose(10_000)}]}
        history = [{"role": ("user", "assistant")[number % 2], "content": self.prose(450)} for number in range(40)]
        self.body |= {"tools": tools, "messages": history}

    def prose(self, size: int) -> str:
        return " ".join(corpus.words(self.rng, size // 6))[:size]

    async def ask(self, long: bool = False) -> tuple[float, list[float]]:
        """Milliseconds to the reply's first byte, and by which each of its events was late."""
        prompt = {"role": "user", "content": self.prose(100)}
        body = json.dumps(self.body | {"messages": [*self.body["messages"], prompt]}).encode()
        head = f"POST /v1/messages HTTP/1.1\r\nhost: 127.0.0.1\r\nx-session-id: {self.session}\r\n"
        head += "x-long: 1\r\n" * long + f"content-type: application/json\r\ncontent-length: {len(body)}\r\n\r\n"
        reader, writer = self.connection = self.connection or await asyncio.open_connection("127.0.0.1", self.port)
        start, lags = time.perf_counter(), []
        writer.write(head.encode() + body)
        assert (await read_head(reader)).startswith(b"HTTP/1.1 200")
        size = int(await reader.readline(), 16)
        first_byte = (time.perf_counter() - start) * 1000
        while (data := await reader.readexactly(size + 2)) and size:
            lags += [(time.time() - float(sent)) * 1000 for sent in re.findall(rb"@([\d.]+)@", data)]
            size = int(await reader.readline(), 16)
        return first_byte, lags

    def close(self) -> None:
        self.connection[1].close()


def percentile(values: list[float], share: float) -> float:
    return sorted(values)[int(len(values) * share)]


async def first_bytes(ports: dict[str, int]) -> None:
    """The three take turns, so that a busy machine slows them alike."""
    opening, going_on = ({name: [] for name in ports} for _ in range(2))
    for conversation in range(ROUNDS // TURNS):
        agents = {name: Agent(port, f"timed-{conversation}") for name, port in ports.items()}
        for turn in range(TURNS + 1):
            for name, agent in agents.items():
                (going_on if turn else opening)[name].append((await agent.ask())[0])
                await asyncio.sleep(0.01)
        for agent in agents.values():
            agent.close()
    print("\nfirst byte at 50 KB, ms    p50     p95   a conversation's first request, p50")
    for name, times in going_on.items():
        first = statistics.median(opening[name])
        print(f"{name:22} {statistics.median(times):7.1f} {percentile(times, 0.95):7.1f} {first:7.1f}")
    added = statistics.median(going_on["agentmem"]) - statistics.median(going_on["bare mitmdump"])
    print(f"agentmem adds {added:.1f} ms to bare mitmdump (target: at most 5)")


async def streams(ports: dict[str, int]) -> None:
    print(f"\n{STREAMS} new conversations streaming, ms (target: no event lost, p99 lag under 50)")
    print(f"{'events':>37} {'lag p50':>9} {'p99':>7} {'first byte':>12}")
    for name, port in ports.items():
        agents = [Agent(port, f"stream-{number}") for number in range(STREAMS)]
        replies = await asyncio.gather(*(agent.ask(long=True) for agent in agents))
        lags, first = [lag for _, own in replies for lag in own], statistics.median(first for first, _ in replies)
        median, worst = statistics.median(lags), percentile(lags, 0.99)
        print(f"{name:25} {len(lags):6}/{STREAMS * EVENTS} {median:9.1f} {worst:7.1f} {first:12.0f}")
        for agent in agents:
            agent.close()


async def memory_use(port: int, process: subprocess.Popen, requests: int) -> None:
    print("\nrequests   resident MiB (target: flat)")
    for number in range(1, requests // TURNS + 1):
        agent = Agent(port, f"memory-{number}")
        for _ in range(TURNS):
            await agent.ask()
        agent.close()
        if number % max(1, requests // TURNS // 5) == 0:
            kibibytes = int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(process.pid)]))
            print(f"{number * TURNS:8} {kibibytes / 1024:10.1f}", flush=True)


def launch(stack: ExitStack, command: list, errors: object = None) -> tuple[subprocess.Popen, int]:
    """Each of the three prints its address when it listens."""
    process = stack.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE, stderr=errors, text=True))
    stack.callback(process.terminate)
    line = next(line for line in process.stdout if "127.0.0.1:" in line)
    return process, int(re.findall(r"127\.0\.0\.1:(\d+)", line)[-1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--requests", type=int, default=5000, help="for the memory run")
    parser.add_argument("--atoms", type=int, default=1000)
    parser.add_argument("--model", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.model:
        return asyncio.run(serve_model())
    with ExitStack() as stack:
        home = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        for name in [name for name in os.environ if name.startswith(("XDG_", "AGENTMEM_"))]:
            del os.environ[name]
        os.environ.update(HOME=str(home), AGENTMEM_BACKGROUND="off", PYTHONUNBUFFERED="1")
        from agentmem_cli import Memory

        memory = Memory.init(user="asha")
        corpus.write_atoms(memory.root, arguments.atoms, "asha")
        memory.index()

        _, direct = launch(stack, [sys.executable, __file__, "--model"])
        url, log = f"http://127.0.0.1:{direct}", stack.enter_context((home / "proxy.log").open("w+"))
        mitmdump = [Path(sys.executable).with_name("mitmdump"), "--mode", f"reverse:{url}@127.0.0.1:0"]
        settings = ("stream_large_bodies=1", "flow_detail=0", "connection_strategy=lazy", f"confdir={home}")
        bare, bare_port = launch(stack, [*mitmdump, *(word for setting in settings for word in ("--set", setting))])
        drain = stack.enter_context(subprocess.Popen(["cat"], stdin=bare.stdout, stdout=subprocess.DEVNULL))
        stack.callback(drain.terminate)  # mitmdump would stall on a full pipe
        proxy = [sys.executable, "-m", "agentmem_cli", "-w", memory.root, "proxy", "--port", "0"]
        process, port = launch(stack, [*proxy, "--anthropic-upstream", url, "--openai-upstream", url], log)

        ports = {"direct": direct, "bare mitmdump": bare_port, "agentmem": port}
        asyncio.run(first_bytes(ports))
        asyncio.run(streams(ports))
        asyncio.run(memory_use(port, process, arguments.requests))
        process.terminate()
        process.wait()
        injected = re.findall(r"([\d,]+) tokens injected", Path(log.name).read_text())
        sessions = len(list(memory.root.glob("memory/sessions/*/*/*.md")))
        print(
            f"\n{len(injected)} requests, {injected.count('0')} of them without a loadout; {sessions} sessions stored"
        )
    return None


if __name__ == "__main__":
    main()
