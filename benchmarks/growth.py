"""How cost grows with a workspace, and with one file.

    python benchmarks/growth.py [atoms] [files] [warm] [--folder DIR]

atoms  the daily commands with 200 atoms and with 20,000; the two take turns, so that a busy machine slows them alike
files  indexing one file of 2 MB and of 8 MB, in many shapes
warm   searches through a running MCP server on 1,000,000 passages, which take minutes to index

The first two give CPU seconds, git's included. The last gives the time until the answer.
"""

import argparse
import json
import random
import shutil
import statistics
import subprocess
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import corpus
from speed import AGENTMEM, environment, measure, workspace

ATOMS = (200, 20_000)
MEGABYTES = (2, 8)
ROUNDS = 7
# A file is its start, and then its unit over and over, with a running number for `{}`.
SHAPES = {
    "prose": ("", "The worker retries each failed upload, and then it waits for the queue to drain.\n\n"),
    "headings": ("", "# h\n"),
    "short sections": ("", "## h\nx\n"),
    "list items": ("", "- x\n"),
    "nested quotes": ("", "> > > x\n\n"),
    "fences": ("", "```\nx\n```\n"),
    "one open fence": ("```\n", "x = 1\n"),
    "table rows": ("| a | b |\n|---|---|\n", "| 1 | 2 |\n"),
    "blank lines": ("x", "\n"),
    "one line": ("", "word "),
    "one long heading": ("# ", "word "),
    "a long description": (f"---\ndescription: {' '.join(map(str, range(30_000)))}\n---\n", "Some words.\n\n"),
    "different words": ("", "w{} "),
    "tags and links": ("", "#tag{} [[page]] <!-- x --> "),
    "turns of a session": ("", "## m{} · user\n\nx\n\n"),
    "log entries": ("", "### h\n**Project:** p\n"),
}


class Workspace:
    """A committed workspace of atoms, with a project beside it whose hooks are connected."""

    def __init__(self, folder, atoms):
        self.home, self.root = folder / f"atoms-{atoms}", folder / f"atoms-{atoms}/agentmem"
        self.env, self.project = environment(self.home), self.home / "shop"
        if self.root.exists():
            return
        self.project.mkdir()
        self.run("init", "--user", "asha")
        corpus.write_atoms(self.root, atoms, "asha")
        for arguments in (["add", "."], ["commit", "-qm", "Add atoms"], ["gc", "-q"], ["init", "-q", self.project]):
            git = ["git", "-c", "user.name=asha", "-c", "user.email=asha@example.com", "-c", "gc.autoDetach=false"]
            subprocess.run([*git, *arguments], cwd=self.root, env=self.env, check=True)
        self.run("connect", "claude-code")

    def run(self, *arguments, stdin=""):
        return measure([*AGENTMEM, *arguments], self.env, stdin, self.project)

    def one_round(self, rng):
        fact, name = corpus.sentence(rng), f"talk-{rng.getrandbits(40)}"
        self.run("search", "deploy")  # an earlier round's changes are not this round's cost
        costs = {"remember": self.run("remember", "--json", fact)}
        remembered = json.loads(costs["remember"].output)["id"]

        said = {"role": "user", "content": f"From now on, always run {' '.join(corpus.words(rng, 4))} before a deploy."}
        (self.home / f"{name}.jsonl").write_text(json.dumps(said) + "\n")
        self.run("import", self.home / f"{name}.jsonl")
        costs["distill of one new turn"] = self.run("distill")

        costs["forget"] = self.run("forget", remembered, "--yes")
        costs["the first search after forget"] = self.run("search", "--json", fact)
        assert remembered not in costs["the first search after forget"].output

        event = {"hook_event_name": "SessionStart", "session_id": name, "cwd": str(self.project)}
        costs["start hook"] = self.run("hook", "claude-code", stdin=json.dumps(event))
        assert "atom-" in costs["start hook"].output, "the start hook gave no memory"
        return costs


def atoms(folder):
    workspaces, rng = [Workspace(folder, size) for size in ATOMS], random.Random()
    costs = defaultdict(lambda: ([], []))
    for sized in workspaces:
        sized.one_round(rng)  # builds the caches
    for _ in range(ROUNDS):
        for side, sized in enumerate(workspaces):
            for name, cost in sized.one_round(rng).items():
                costs[name][side].append(cost)
    print(f"With {ATOMS[0]:,} atoms, then {ATOMS[1]:,}; medians of {ROUNDS}:")
    for name, sides in costs.items():
        report(name, *sides)


def files(folder):
    print(f"Indexing one file of {MEGABYTES[0]} MB, then {MEGABYTES[1]} MB:")
    for name, (start, unit) in SHAPES.items():
        sides = []
        for megabytes in MEGABYTES:
            home = folder / "one-file"
            shutil.rmtree(home, ignore_errors=True)
            env = environment(home)
            measure([*AGENTMEM, "init", "--user", "asha"], env)
            file = home / "agentmem/memory" / ("sessions/talk.md" if "session" in name else "2026-01-01.md")
            file.parent.mkdir(parents=True, exist_ok=True)
            size = megabytes * 10**6
            text = start + "".join(unit.format(number) for number in range(size // len(unit)))
            file.write_bytes(text.encode()[:size])
            sides.append([measure([*AGENTMEM, "index"], env)])
        report(name, *sides)


def warm(folder, size="x100"):
    root = workspace(folder, size)
    env = environment(folder / "homes" / size, AGENTMEM_WORKSPACE=str(root))
    indexing = measure([*AGENTMEM, "index"], env)
    print(f"Indexing {size}: {indexing.cpu:.0f} s, {indexing.memory:.0f} MiB", flush=True)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    with subprocess.Popen([*AGENTMEM, "mcp"], env=env, cwd=env["HOME"], **pipes) as server:

        def call(method, **parameters):
            started = time.perf_counter()
            print(json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": parameters}), file=server.stdin)
            answer = json.loads(server.stdout.readline())["result"]
            return (time.perf_counter() - started) * 1000, json.dumps(answer)

        def search(query, expected):
            milliseconds, answer = call("tools/call", name="search", arguments={"query": query})
            assert expected in answer, answer
            return milliseconds

        call("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo={"name": "growth", "version": "1"})
        print(json.dumps({"jsonrpc": "2.0", "method": "notifications/initialized"}), file=server.stdin)
        times = [search(query, "memory/") for query in corpus.queries(510)]
        print("The first searches:", ", ".join(f"{milliseconds:.0f}" for milliseconds in times[:10]), "ms")
        percentiles = statistics.quantiles(times[10:], n=100)
        print(f"The next 500: p50 {percentiles[49]:.1f} ms, p95 {percentiles[94]:.1f} ms")
        edited, edits = min(root.glob("memory/*.md")), []
        original = edited.read_text()
        for number in range(ROUNDS):
            edited.write_text(f"{original}\nThe canary is called finch{number}.\n")
            edits.append(search(f"finch{number}", f"is called finch{number}"))
        edited.write_text(original)
        print(f"A search that finds a hand edit made just before: {statistics.median(edits):.0f} ms", flush=True)


def report(name, *sides):
    small, large = (statistics.median(cost.cpu for cost in costs) for costs in sides)
    least, most = (max(cost.memory for cost in costs) for costs in sides)
    print(f"{name}: {small:.2f} s, {large:.2f} s ({large / small:.2f} x); {least:.0f} MiB, {most:.0f} MiB", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", default=["atoms", "files"])
    parser.add_argument("--folder", type=Path, help="keep the workspaces here between runs")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for part in args.parts:
            {"atoms": atoms, "files": files, "warm": warm}[part]((args.folder or Path(scratch)).resolve())


if __name__ == "__main__":
    main()
