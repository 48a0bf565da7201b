"""Search and indexing speed, beside bare Python and, where they are on PATH, qmd and memsearch.

    python benchmarks/speed.py [--folder DIR] [--sizes base,x10,atoms,x100] [--engines tantivy,whoosh]

Commands that are compared take turns, so that a busy machine slows them alike.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import corpus

AGENTMEM = [sys.executable, "-m", "agentmem_cli"]
SIZES = {"base": 1000, "x10": 10_000, "atoms": 20_000, "x100": 100_000}  # files
MODEL = "Xenova/all-MiniLM-L6-v2"
ROUNDS = 15

WARM = """
import sys, time
from agentmem_cli import Memory
memory, times = Memory.open(), []
for query in sys.argv[1:]:
    started = time.perf_counter()
    memory.search(query)
    times.append(time.perf_counter() - started)
times = sorted(times[10:])
print(f"p50 {times[len(times) // 2] * 1000:.1f} ms, p95 {times[len(times) * 95 // 100] * 1000:.1f} ms")
"""
# A child's peak memory starts from its parent's, so a small process starts each command and reports on it.
LAUNCHER = """
import os, sys, time
started = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ), 0)
memory = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
print(f"\\n{time.perf_counter() - started} {usage.ru_utime + usage.ru_stime} {memory}", end="")
sys.exit(status != 0)
"""


class Cost(NamedTuple):
    seconds: float
    cpu: float
    memory: float  # peak MiB
    output: str


def measure(command, env, stdin="", cwd=None):
    done = subprocess.run(
        [sys.executable, "-S", "-c", LAUNCHER, *map(str, command)],
        input=stdin,
        env=env,
        cwd=cwd or env["HOME"],
        capture_output=True,
        text=True,
    )
    if done.returncode:
        sys.exit(f"{command[:4]} failed: {done.stderr[-500:]}")
    output, _, figures = done.stdout.rpartition("\n")
    return Cost(*map(float, figures.split()), output)


def timed(command, env, stdin=""):
    """Seconds, and peak MiB."""
    cost = measure(command, env, stdin)
    return cost.seconds, cost.memory


def environment(home, **more):
    home.mkdir(parents=True, exist_ok=True)
    dropped = ("AGENTMEM_", "XDG_", "CLAUDE_", "CODEX_", "PYTHONDONTWRITEBYTECODE")
    env = {name: value for name, value in os.environ.items() if not name.startswith(dropped)}
    env.setdefault("HF_HOME", str(Path.home() / ".cache/huggingface"))
    return env | {"HOME": str(home), "AGENTMEM_BACKGROUND": "off"} | more


def workspace(folder, size):
    root = folder / size
    if not root.exists():
        corpus.write_atoms(root, SIZES[size], "asha") if size == "atoms" else corpus.write_daily_logs(root, SIZES[size])
        (root / "agentmem.yaml").write_text("format: 1\nowner: asha\n")
    return root


def agentmem(folder, size, engine, hybrid=False):
    """Index, print what that took, and give the search command."""
    name, root = f"{engine} {size}" + " hybrid" * hybrid, workspace(folder, size)
    env = environment(folder / "homes" / name, AGENTMEM_WORKSPACE=str(root), AGENTMEM_ENGINE=engine)
    timed([*AGENTMEM, "--version"], env)  # compiles the bytecode
    seconds, memory = timed([*AGENTMEM, "index", "--rebuild", *["--semantic"] * hybrid], env)
    warm = subprocess.run(
        [sys.executable, "-c", WARM, *corpus.queries(210 if size == "base" else 50)],
        env=env,
        cwd=env["HOME"],
        capture_output=True,
        text=True,
        check=True,
    )
    edited, edits = min(root.glob("memory/**/*.md")), []
    for _ in range(3):
        edited.write_bytes(edited.read_bytes())
        edits.append(timed([*AGENTMEM, "index"], env)[0])
    print(
        f"{name}: index {seconds:.1f} s, {memory:.0f} MiB; after one edit {statistics.median(edits):.2f} s;",
        f"warm {warm.stdout.strip()}",
        flush=True,
    )
    return name, ([*AGENTMEM, "search", "--json"], env)


def qmd_index(folder):
    shutil.rmtree(folder / "homes/qmd", ignore_errors=True)
    return timed(
        ["qmd", "collection", "add", workspace(folder, "base"), "--name", "base"], environment(folder / "homes/qmd")
    )


def qmd(folder):
    (seconds, memory), env = qmd_index(folder), environment(folder / "homes/qmd")
    print(f"qmd base: index {seconds:.1f} s, {memory:.0f} MiB", flush=True)
    return "qmd base", (["qmd", "search", "--json", "-n", "10"], env)


def memsearch(folder):
    from agentmem_cli.index.embeddings import download

    # It looks for the weights at the top of a snapshot, and else asks the network on every search.
    snapshot, cache = download(MODEL), folder / "homes/memsearch/models"
    copy = cache / "hub" / snapshot.parents[1].name
    shutil.copytree(snapshot.parents[1], copy, dirs_exist_ok=True)
    shutil.copy(snapshot / "onnx/model_quantized.onnx", copy / "snapshots" / snapshot.name)
    env, model = environment(cache.parent, HF_HOME=str(cache)), ["--provider", "onnx", "--model", MODEL]
    if not (cache.parent / ".memsearch").exists():
        seconds, memory = timed(["memsearch", "index", workspace(folder, "base"), *model], env)
        print(f"memsearch base: index {seconds:.1f} s, {memory:.0f} MiB", flush=True)
    return "memsearch base", (["memsearch", "search", "--json-output", "--top-k", "10", *model], env)


def compare(searches):
    runs = {name: [] for name in searches}
    for query in corpus.queries(ROUNDS):
        for name, (command, env) in searches.items():
            runs[name].append(timed([*command, query], env))
    medians = {name: statistics.median(seconds for seconds, _ in found) for name, found in runs.items()}
    references = [name for name in ("bare Python", "qmd base", "memsearch base") if name in medians]
    print("\nOne search in a new process, median:")
    for name, seconds in medians.items():
        ratios = ", ".join(f"{seconds / medians[other]:.2f} x {other}" for other in references if other != name)
        print(f"{name}: {seconds:.3f} s, {max(memory for _, memory in runs[name]):.0f} MiB; {ratios}")


def compare_indexing(folder, engine, env):
    ours, theirs = [], []
    for _ in range(5):
        ours.append(timed([*AGENTMEM, "index", "--rebuild"], env)[0])
        theirs.append(qmd_index(folder)[0])
    ratio = statistics.median(one / other for one, other in zip(ours, theirs, strict=True))
    print(
        f"\nFull index, median: {engine} {statistics.median(ours):.2f} s,",
        f"qmd {statistics.median(theirs):.2f} s; {ratio:.2f} x",
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--folder", type=Path, help="keep corpora, vectors and memsearch's index here between runs")
    parser.add_argument("--sizes", default="base,x10,atoms")
    parser.add_argument("--engines", default="tantivy,whoosh")
    args = parser.parse_args()
    engines, sizes = args.engines.split(","), args.sizes.split(",")
    with tempfile.TemporaryDirectory() as scratch:
        folder = (args.folder or Path(scratch)).resolve()
        searches = [("bare Python", ([sys.executable, "-c", "pass"], environment(folder / "homes/python")))]
        searches += [agentmem(folder, size, engine) for engine in engines for size in sizes]
        if "base" in sizes:
            searches.append(agentmem(folder, "base", engines[0], hybrid=True))
            searches += [peer(folder) for peer in (qmd, memsearch) if shutil.which(peer.__name__)]
        compare(commands := dict(searches))
        if "qmd base" in commands:
            compare_indexing(folder, engines[0], commands[f"{engines[0]} base"][1])


if __name__ == "__main__":
    main()
