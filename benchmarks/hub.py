"""Concurrent clients adding conversations and searching, against a real `agentmem serve` on loopback.

    python benchmarks/hub.py [--clients 20] [--seconds 30] [--passages 10000] [--pause 0]

One passage in twenty is an atom and the rest are stored messages, all in the one workspace that every client uses.
Each client adds an exchange, looks for it at once, searches the atoms, and starts over. At the end the server is
killed, and every acknowledged message is looked for in the files. Exits 1 if a target is missed.
"""

import argparse
import http.client
import json
import os
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import corpus

from agentmem_cli import Memory
from agentmem_cli.clients.messages import Message

TARGET_MS = 100
EXCHANGES = 5  # in a session, of two messages each
HEADERS = {"Authorization": "Bearer benchmark", "x-tdai-service-id": "benchmark", "Content-Type": "application/json"}


class Client:
    def __init__(self, port, number):
        self.connection = http.client.HTTPConnection("127.0.0.1", port, timeout=60)
        self.number, self.rng = number, random.Random(number)
        self.times, self.acknowledged, self.errors, self.not_found = defaultdict(list), [], [], 0

    def call(self, route, **body):
        started = time.perf_counter()
        try:
            self.connection.request("POST", f"/v3/{route}", json.dumps(body).encode(), HEADERS)
            answer = json.load(self.connection.getresponse())
        except (OSError, ValueError, http.client.HTTPException) as error:
            self.connection.close()
            answer = {"code": -1, "message": repr(error)}
        self.times[route].append((time.perf_counter() - started) * 1000)
        if answer["code"]:
            self.errors.append(f"{route}: {answer['message']}")
        return answer.get("data") or {}

    def run(self, seconds, pause):
        deadline, turn = time.monotonic() + seconds, 0
        while time.monotonic() < deadline:
            time.sleep(self.rng.uniform(0, 2 * pause))
            self.exchange(turn := turn + 1)

    def exchange(self, turn):
        """One in five states a decision, so that distilling has atoms to write meanwhile."""
        marker, topic = f"job{self.number}x{turn}", " ".join(corpus.words(self.rng, 3))
        said = f"We decided to use {topic} for {marker}." if turn % 5 == 0 else f"Can you look at {topic} in {marker}?"
        messages = [{"role": "user", "content": said}, {"role": "assistant", "content": corpus.sentence(self.rng)}]
        session = f"client-{self.number}-{turn // EXCHANGES}"
        ids = self.call("conversation/add", session_id=session, messages=messages).get("accepted_ids", [])
        self.acknowledged += ids
        found = self.call("conversation/search", query=f"{marker} {topic}").get("messages", [])
        self.not_found += not {message["id"] for message in found} & set(ids)
        self.call("atomic/search", query=" ".join(corpus.words(self.rng, 3)))


def fill(root, passages):
    memory, rng, atoms = Memory.init(root, "asha"), random.Random(0), passages // 20
    corpus.write_atoms(root, atoms, "asha")
    for number in range((passages - atoms) // (2 * EXCHANGES)):
        questions = [Message("user", f"Can you look at {' '.join(corpus.words(rng, 6))}?") for _ in range(EXCHANGES)]
        said = [one for question in questions for one in (question, Message("assistant", corpus.sentence(rng)))]
        memory.layers.add_messages(f"earlier-{number}", said)
    memory.distill()
    return memory


def measure(folder, options):
    memory = fill(folder / "workspace", options.passages)
    atoms_before = len(memory.list(kinds="atom"))
    command = [sys.executable, "-m", "agentmem_cli", "serve", "--port", "0", "--workspace", str(memory.root)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as server:
        try:
            port = int(re.search(r":(\d+)/", server.stdout.readline())[1])
            alone = Client(port, options.clients)
            for query in corpus.queries(50):
                alone.call("conversation/search", query=query)
            clients = [Client(port, number) for number in range(options.clients)]
            with ThreadPoolExecutor(options.clients) as pool:
                list(pool.map(lambda client: client.run(options.seconds, options.pause), clients))
        finally:
            server.kill()
            print(server.communicate()[1], file=sys.stderr)
    stored = {said.id for said in memory.layers.messages()}
    print(f"{options.passages:,} passages, {options.clients} clients, {options.seconds} s, {memory.status().engine}")
    print(f"{len(memory.list(kinds='atom')) - atoms_before:,} atoms were distilled meanwhile\n")
    return report(clients, alone.times["conversation/search"], stored)


def report(clients, alone, stored):
    times = {route: [ms for client in clients for ms in client.times[route]] for route in clients[0].times}
    searches = times["conversation/search"] + times["atomic/search"]
    print(f"{'':24}{'requests':>9}{'p50 ms':>9}{'p95 ms':>9}{'p50 / idle':>12}")
    for name, samples in {"search, server idle": alone, **times, "every search": searches}.items():
        middle = statistics.median(samples)
        print(f"{name:24}{len(samples):9,}{middle:9.1f}{p95(samples):9.1f}{middle / statistics.median(alone):12.1f}")
    errors = [error for client in clients for error in client.errors]
    acknowledged = {name for client in clients for name in client.acknowledged}
    lost, not_found = len(acknowledged - stored), sum(client.not_found for client in clients)
    print(f"\n{len(errors)} errors; {lost} of {len(acknowledged):,} messages lost; {not_found} not found at once")
    print(*errors[:5], sep="\n", end="")
    return not errors and not lost and not not_found and p95(searches) < TARGET_MS


def p95(samples):
    return statistics.quantiles(samples, n=20)[-1]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--clients", type=int, default=20)
    parser.add_argument("--seconds", type=int, default=30)
    parser.add_argument("--passages", type=int, default=10_000)
    parser.add_argument("--pause", type=float, default=0, help="mean seconds between a client's exchanges")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="agentmem-benchmark-", ignore_cleanup_errors=True) as folder:
        for name in [name for name in os.environ if name.startswith("AGENTMEM_") and name != "AGENTMEM_ENGINE"]:
            del os.environ[name]
        os.environ["AGENTMEM_HOME"] = f"{folder}/home"
        sys.exit(not measure(Path(folder), options))


if __name__ == "__main__":
    main()
