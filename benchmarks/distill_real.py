"""Score distilling on labelled real conversations.

    python -m benchmarks.distill_real DATA [--only NAME]... [--sample 50] [--model]

For the built-in extractor, each project is scored with a classifier that was trained without it. With --model, the
model in your own settings distills instead.
"""

import argparse
import json
import random
import tempfile
import time
from collections import Counter, defaultdict
from pathlib import Path
from unittest import mock

from agentmem_cli.capture import prompt_templates
from agentmem_cli.distill import wishes
from agentmem_cli.distill.builtin import classifier
from agentmem_cli.distill.pending import sources_in
from benchmarks import real_sessions
from scripts import train_distiller


def counts_for(engineer, memory):
    atoms = memory.list(kinds="atom")
    start = " ".join(memory.wake().split())
    stated = {
        atom.id: {label["fact"] for label in engineer.labels_of(atom.text.strip(), atom.evidence)} for atom in atoms
    }
    at_start = [atom for atom in atoms if " ".join(atom.text.split()) in start]
    return Counter(
        conversations=len(engineer.conversations),
        atoms=len(atoms),
        good=sum(bool(stated[atom.id]) for atom in atoms),
        facts=len(engineer.facts_to_keep()),
        kept=len(engineer.facts_to_keep() & set().union(*stated.values())),
        drafts=sum(atom.status == "draft" for atom in memory.list(kinds="atom", all=True)),
        at_start=len(at_start),
        good_at_start=sum(bool(stated[atom.id]) for atom in at_start),
    )


def reminders_for(engineer, memory):
    """How many prompts get the line that asks the agent to remember, and how many facts to keep that a person said."""
    templates = prompt_templates.find(memory.workspace)
    prompts = defaultdict(str)
    for session in memory.list(kinds="session"):
        [source] = sources_in(session, lambda _: True, templates)
        for turn in source.turns:
            if turn.message.is_own_words:
                prompts[str(session.fields["session"])[:8], turn.message.id[:8]] += turn.message.text + "\n"
    reminded = {place for place, text in prompts.items() if wishes.sounds_lasting(text)}
    places = defaultdict(set)
    for label in engineer.labels:
        if label["grade"] == "keep" and (label["session"], label["message"]) in prompts:
            places[label["fact"]].add((label["session"], label["message"]))
    heard = sum(bool(said & reminded) for said in places.values())
    return Counter(prompts=len(prompts), reminded=len(reminded), said=len(places), heard=heard)


def figures(counts):
    return {
        "atoms": counts["atoms"],
        "precision": round(counts["good"] / max(1, counts["atoms"]), 2),
        "kept": round(counts["kept"] / counts["facts"], 2),
        "drafts_per_10": round(10 * counts["drafts"] / counts["conversations"], 1),
        "start_precision": round(counts["good_at_start"] / max(1, counts["at_start"]), 2),
        "facts_reminded": round(counts["heard"] / max(1, counts["said"]), 2),
        "prompts_reminded": round(counts["reminded"] / counts["prompts"], 2),
        "cpu_s": round(counts["cpu"], 1),
    }


def held_out_classifiers(memories):
    """By project."""
    statements = {
        engineer.name: list(train_distiller.labelled_statements(engineer, memory)) for engineer, memory in memories
    }
    wording = train_distiller.wording_model()
    classifiers = {}
    for project in {engineer.project for engineer, _ in memories}:
        others = [engineer.name for engineer, _ in memories if engineer.project != project]
        classifiers[project] = train_distiller.with_context(
            wording, [one for name in others for one in statements[name]]
        )
    return classifiers


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", action="append", metavar="NAME", help="score this engineer alone; repeatable")
    parser.add_argument("--sample", type=int, default=0, help="print this many random atoms, and every procedure")
    parser.add_argument("--model", action="store_true", help="distill with the model in your settings")
    options = parser.parse_args()
    total, atoms, procedures = Counter(), [], []
    with tempfile.TemporaryDirectory() as scratch:
        engineers = real_sessions.engineers(options.data, Path(scratch))
        memories = [(engineer, engineer.imported(Path(scratch))) for engineer in engineers]
        classifiers = held_out_classifiers(memories)
        for engineer, memory in memories:
            if options.only and engineer.name not in options.only:
                continue
            started = time.process_time()
            with mock.patch.object(classifier, "shipped", lambda chosen=classifiers[engineer.project]: chosen):
                report = memory.distill(extractor="llm" if options.model else "builtin")
            counts = Counter(cpu=time.process_time() - started) + counts_for(engineer, memory)
            counts += reminders_for(engineer, memory)
            print(engineer.name, json.dumps(figures(counts)))
            total += counts
            atoms += report.atoms
            procedures += report.procedures if options.sample else []
    for asset in random.Random(0).sample(atoms, min(options.sample, len(atoms))) + procedures:
        print(f"- {asset.summary if asset.kind == 'procedure' else asset.text.strip()}")
    print("all", json.dumps(figures(total)))


if __name__ == "__main__":
    main()
