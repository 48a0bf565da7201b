"""Score distilling on labelled chats, or time it on a folder of transcripts and sample what it made.

    python benchmarks/distill.py benchmarks/data/chats.jsonl [--semantic] [--misses]
    python benchmarks/distill.py TRANSCRIPTS_FOLDER [--sample 50]

A line of labelled chats is a case: `sessions` (each a `date` and `messages`), `keep` (per fact, the words that one
current atom must hold), `drop` and `retired` (words that none may hold), and a `question` with its `answer` words.
"""

import argparse
import json
import os
import random
import tempfile
import time
from pathlib import Path
from statistics import mean

from agentmem_cli import Memory


def scratch_memory(folder):
    for name in [name for name in os.environ if name.startswith("AGENTMEM_")]:
        del os.environ[name]
    os.environ.update({f"XDG_{name}_HOME": str(folder / name) for name in ("CONFIG", "CACHE", "STATE")})
    return Memory.init(folder / "workspace", user="bench").as_(project="")


def holds(text, words):
    return all(word.casefold() in text.casefold() for word in words)


def score(memory, folder, cases, semantic, show_misses):
    for number, session in enumerate(session for case in cases for session in case["sessions"]):
        stamped = (m | {"timestamp": f"{session['date']}T10:{n:02}:00"} for n, m in enumerate(session["messages"]))
        (folder / f"chat-{number}.jsonl").write_text("".join(json.dumps(message) + "\n" for message in stamped))
    memory.import_(*sorted(folder.glob("chat-*.jsonl")))
    memory.index(semantic=semantic)
    memory.distill(extractor="builtin")
    atoms = [atom.text.strip() for atom in memory.list(kinds="atom")]
    results = {"kept": [], "junk": [], "stale": [], "answered_3": []}

    def note(measure, found, is_miss, words):
        results[measure].append(bool(found))
        if show_misses and is_miss:
            print(measure, words, found or "")

    for case in cases:
        for fact in case["keep"]:
            note("kept", found := [atom for atom in atoms if holds(atom, fact)], not found, fact)
        for word in case["drop"]:
            note("junk", found := [atom for atom in atoms if holds(atom, [word])], found, word)
        for old in case["retired"]:
            found = [atom for atom in atoms if holds(atom, [old]) and not holds(atom, case["answer"])]
            note("stale", found, found, old)
        if case["question"]:
            answered = holds(
                "\n".join(hit.text[:800] for hit in memory.search(case["question"], limit=3)), case["answer"]
            )
            note("answered_3", answered, not answered, case["question"])
    figures = {measure: mean(found) for measure, found in results.items() if found}
    return figures | {"atoms_per_fact": len(atoms) / len(results["kept"])}


def timed(memory, transcripts, sample):
    started = time.perf_counter()
    memory.import_(transcripts)
    memory.index()
    indexed = time.perf_counter()
    report = memory.distill(extractor="builtin")
    distilled = time.perf_counter()
    for made, count in ((report.atoms, sample), (report.procedures, sample // 5)):
        for asset in random.Random(0).sample(made, min(count, len(made))):
            print(f"{asset.id}: {asset.text}")
    counts = {name: len(getattr(report, name)) for name in ("atoms", "drafts", "superseded", "procedures")}
    return {"import_and_index_s": indexed - started, "distill_s": distilled - indexed, **counts}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--semantic", action="store_true", help="turn embeddings on")
    parser.add_argument("--misses", action="store_true", help="print each miss")
    parser.add_argument("--sample", type=int, default=0, help="print this many atoms, and a fifth as many procedures")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        memory = scratch_memory(Path(scratch))
        if args.data.is_dir():
            figures = timed(memory, args.data, args.sample)
        else:
            cases = [json.loads(line) for line in args.data.read_text(encoding="utf-8").splitlines() if line]
            figures = score(memory, Path(scratch), cases, args.semantic, args.misses)
    print(json.dumps({name: round(value, 2) for name, value in figures.items()}))


if __name__ == "__main__":
    main()
