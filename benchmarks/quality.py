"""Search quality on public data, beside plain BM25 and plain RRF.

    python benchmarks/quality.py --locomo FILE --coding DIR --chats FILE [--semantic]

docs/benchmarks.md says where the data comes from, and what form it has.
"""

import argparse
import json
import os
import re
import tarfile
import tempfile
from collections import defaultdict
from datetime import datetime
from pathlib import Path
from statistics import mean

from agentmem_cli import Memory
from agentmem_cli.index import analysis, semantic
from agentmem_cli.index.caches import Index
from agentmem_cli.index.engines import Filter

DEPTH = 100
RRF_K = 60


def workspace(folder, sessions, vectors):
    """`sessions` is a folder of transcripts, or lists of messages by name."""
    memory = Memory.init(folder / "workspace", user="reader", commit=False).as_(project="")
    if isinstance(sessions, dict):
        (folder / "chats").mkdir()
        for name, messages in sessions.items():
            (folder / f"chats/{name}.jsonl").write_text("".join(json.dumps(message) + "\n" for message in messages))
    memory.import_(folder / "chats" if isinstance(sessions, dict) else sessions)
    memory.index(semantic=vectors)
    return memory


def rankings(memory, questions):
    """For each question, each method's (session, message) pairs, best first."""
    index = Index(memory.workspace)
    everything = Filter(index.catalog.column("SELECT id FROM access_groups"))
    rows = index.catalog.rows(
        "SELECT id, fields ->> '$.fields.session', message FROM passages JOIN assets USING (file)"
    )
    places = {passage: (str(session), message) for passage, session, message in rows}
    if model := semantic.model(memory.workspace):
        from agentmem_cli.index.vectors import VectorIndex

        space = VectorIndex(index, model).within(everything)
    for question, hits in zip(questions, memory.search_many(questions, kinds="session", limit=DEPTH), strict=True):
        words = dict.fromkeys(analysis.terms(question), 1)
        plain = {"plain BM25": [passage for passage, _ in index.engine().search(words, everything, DEPTH)]}
        if model:
            fused = defaultdict(float)
            for ranking in (plain["plain BM25"], space.compare(question).best(DEPTH, -1)):
                for rank, passage in enumerate(ranking, 1):
                    fused[passage] += 1 / (RRF_K + rank)
            plain["plain RRF"] = sorted(fused, key=fused.get, reverse=True)
        found = {method: [places[passage] for passage in ranking] for method, ranking in plain.items()}
        yield found | {"agentmem": [(hit.session, hit.message) for hit in hits]}


def top_sessions(ranking, count):
    return set([*{session: None for session, _ in ranking}][:count])


def conversations(data, scratch, vectors):
    for number, sample in enumerate(json.loads(data.read_text(encoding="utf-8"))):
        talk = sample["conversation"]
        sessions = {key: _turns(talk, key) for key in talk if re.fullmatch(r"session_\d+", key)}
        home = {turn["id"]: key for key, turns in sessions.items() for turn in turns}
        asked = [
            (qa["question"], home.keys() & re.findall(r"D\d+:\d+", str(qa["evidence"])))
            for qa in sample["qa"]
            if qa["category"] < 5
        ]
        questions, answers = zip(*(pair for pair in asked if pair[1]), strict=True)
        memory = workspace(scratch / str(number), sessions, vectors)
        for evidence, methods in zip(answers, rankings(memory, questions), strict=True):
            wanted = {home[turn] for turn in evidence}
            for method, ranking in methods.items():
                yield method, "turn recall@10", len(evidence & {turn for _, turn in ranking[:10]}) / len(evidence)
                yield method, "session recall@5", len(wanted & top_sessions(ranking, 5)) / len(wanted)


def _turns(talk, key):
    when = str(datetime.strptime(talk[key + "_date_time"], "%I:%M %p on %d %B, %Y"))
    return [
        {"role": "user", "id": turn["dia_id"], "name": turn["speaker"], "timestamp": when}
        | {"content": turn["text"] + (f" [photo: {caption}]" if (caption := turn.get("blip_caption")) else "")}
        for turn in talk[key]
    ]


def coding(data, scratch, vectors):
    with tarfile.open(data / "transcripts.tar.xz") as archive:
        archive.extractall(scratch / "unpacked", filter="data")
    tasks, memory = _records(data / "queries.jsonl"), workspace(scratch, scratch / "unpacked", vectors)
    for task, methods in zip(tasks, rankings(memory, [task["query"] for task in tasks]), strict=True):
        for method, ranking in methods.items():
            for count in (1, 5):
                yield method, f"hit@{count}", bool(top_sessions(ranking, count) & set(task["sessions"]))


def strict_recall(data, scratch, vectors):
    """Half of the chats are remembered at a time. The other half's questions and prompts should then recall nothing."""
    cases = _records(data)
    for half in (0, 1):
        known, unknown = cases[half::2], cases[1 - half :: 2]
        sessions = {
            f"{case['id']}-{number}": [message | {"timestamp": session["date"]} for message in session["messages"]]
            for case in known
            for number, session in enumerate(case["sessions"])
        }
        memory = workspace(scratch / str(half), sessions, vectors)
        memory.distill()
        prompts = [
            message["content"]
            for case in unknown
            for message in case["sessions"][0]["messages"]
            if message["role"] == "user"
        ]
        for method, strict in (("ordinary", False), ("strict", True)):
            options = {"kinds": "atom", "limit": 3, "strict": strict}
            atoms = [atom.text.casefold() for atom in memory.list(kinds="atom")]
            for case in known:
                if case["question"] and any(_answers(atom, case) for atom in atoms):
                    hits = memory.search(case["question"], **options)
                    yield method, "missed", not any(_answers(hit.text.casefold(), case) for hit in hits)
            for name, texts in (("questions", [case["question"] for case in unknown]), ("prompts", prompts)):
                for hits in memory.search_many(filter(None, texts), **options):
                    yield method, f"false hits on {name}", bool(hits)


def _answers(text, case):
    return all(word.casefold() in text for word in case["answer"])


def _records(path):
    return [json.loads(line) for line in path.read_bytes().splitlines() if line.strip()]


def main():
    suites = {"locomo": conversations, "coding": coding, "chats": strict_recall}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in suites:
        parser.add_argument(f"--{name}", type=Path)
    parser.add_argument("--semantic", action="store_true")
    args = parser.parse_args()
    for name, suite in suites.items():
        if data := getattr(args, name):
            results = defaultdict(lambda: defaultdict(list))
            with tempfile.TemporaryDirectory() as scratch:
                os.environ.update(AGENTMEM_HOME=f"{scratch}/home", AGENTMEM_BACKGROUND="off")
                for method, measure, value in suite(data, Path(scratch), args.semantic):
                    results[method][measure].append(value)
            for method, measures in results.items():
                figures = (f"{measure} {mean(values):.3f} (n={len(values)})" for measure, values in measures.items())
                print(f"{name}, {method}: {', '.join(figures)}", flush=True)


if __name__ == "__main__":
    main()
