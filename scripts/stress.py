"""Eight processes write, import, distill and search at once, and are killed at random. Nothing may be lost.

python scripts/stress.py [--kills 200] [--seed 0]
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from agentmem_cli import Memory

WORKERS = 8
LONGEST_RUN = 1800  # seconds
RECOVERED = "an operation was interrupted, and what it had written is rolled back"  # the right thing after a kill


def work(folder, name, seed):
    """Each write is acknowledged by a line in a file of this worker's own, after agentmem has returned."""
    rng, memory = random.Random(seed), Memory.open(folder / "workspace")
    with (folder / "acknowledged" / name).open("a", buffering=1) as acknowledged:
        for step in range(1000):
            mark = f"{name}s{step}x"
            action = rng.choice(["remember", "log", "import", "edit", "distill", "search", "search"])
            if action == "remember":
                memory.remember(f"Service {mark} is owned by its team.")
            elif action == "edit":
                memory.edit(memory.remember(f"Draft {step} of writer {name}.").id, f"Queue {mark} is drained first.")
            elif action == "log":
                memory.log(f"Deployed {mark}", how="make deploy")
            elif action == "import":
                with (transcript := folder / "chats" / f"{name}.jsonl").open("a") as stream:
                    stream.write(json.dumps({"role": "user", "content": f"We always build {mark} with make."}) + "\n")
                memory.import_(transcript)
            else:
                memory.distill() if action == "distill" else memory.search("deployed service")
                continue
            acknowledged.write(mark + "\n")


def stress(folder, kills, seed):
    """Gives the number of acknowledged writes, and what is wrong."""
    for name in ("acknowledged", "chats"):
        (folder / name).mkdir()
    memory, rng, faults = Memory.init(folder / "workspace", user="asha"), random.Random(seed), []
    names = (f"w{number}" for number in range(10**6))

    def start():
        command = [sys.executable, __file__, "--work", folder, next(names), str(rng.random())]
        return subprocess.Popen(command, stdin=subprocess.DEVNULL, stderr=errors)

    with (folder / "errors").open("w") as errors:
        workers, deadline = [start() for _ in range(WORKERS)], time.monotonic() + LONGEST_RUN
        try:
            for _ in range(kills):
                count = len(_marks(folder))
                while len(_marks(folder)) == count and time.monotonic() < deadline:  # so that kills land amid work
                    if all(worker.poll() is not None for worker in workers):
                        break
                    time.sleep(0.02)
                time.sleep(rng.random() * 0.15)
                victim = _lock_holder(memory, workers) if rng.random() < 0.5 else None
                victim = victim or rng.choice(workers)
                victim.kill()
                victim.wait()
                workers[workers.index(victim)] = start()
                if rng.random() < 0.1:
                    _damage_cache(memory, rng)
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()
    said = [line for line in (folder / "errors").read_text().splitlines() if line != RECOVERED]
    faults += [f"a worker said: {line}" for line in said[-30:]]
    return len(_marks(folder)), faults + _audit(folder)


def _lock_holder(memory, workers):
    """Most workers are waiting at any moment. Linux can say which one is writing."""
    locks = Path("/proc/locks")
    inode = f":{memory.workspace.lock_path.stat().st_ino} "
    holders = (
        {int(line.split()[4]) for line in locks.read_text().splitlines() if inode in line and "->" not in line}
        if locks.exists()
        else ()
    )
    return next((worker for worker in workers if worker.pid in holders), None)


def _damage_cache(memory, rng):
    """Torn as by a power cut: each is replaced, since cutting a file that is mapped would crash any reader."""
    files = [
        file for file in (memory.workspace.cache / "index").glob("**/*") if file.suffix in (".json", ".idx", ".db")
    ]
    try:
        file = rng.choice(files)
        torn = file.with_name("torn")
        torn.write_bytes(file.read_bytes()[:100])
        torn.replace(file)
    except (IndexError, OSError):
        pass  # the index is being rebuilt just now


def _marks(folder):
    return [line[:-1] for file in (folder / "acknowledged").iterdir() for line in file.open() if line.endswith("\n")]


def _audit(folder):
    memory = Memory.open(folder / "workspace")
    memory.log("The first write after the last kill")
    written = "\n".join(asset.text for asset in memory.list(all=True))
    marks = _marks(folder)
    faults = [f"lost: {mark}" for mark in marks if mark not in written]
    faults += [
        f"not found: {mark}" for mark, hits in zip(marks, memory.search_many(marks, all=True), strict=True) if not hits
    ]
    faults += memory.problems() + [
        f"torn: {atom.path}" for atom in memory.list(kinds="atom") if not atom.text.endswith("\n")
    ]
    for check in (["status", "--porcelain"], ["fsck", "--no-dangling"]):
        done = subprocess.run(["git", "-C", memory.root, *check], capture_output=True, text=True)
        faults += [f"git {check[0]}: {done.stdout}{done.stderr}"] * bool(done.returncode or done.stdout)
    return faults


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--work", nargs=3, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.work:
        return work(Path(args.work[0]), *args.work[1:])
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(AGENTMEM_HOME=f"{scratch}/home", AGENTMEM_BACKGROUND="off", AGENTMEM_PROJECT="")
        writes, faults = stress(Path(scratch), args.kills, args.seed)
    print("\n".join([*faults, f"{args.kills} kills, {writes} acknowledged writes, {len(faults)} faults"]))
    return sys.exit(bool(faults))


if __name__ == "__main__":
    main()
