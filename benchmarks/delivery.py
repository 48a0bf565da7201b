"""Whether an earlier fact reaches the agent when a later conversation needs it, on labelled real conversations.

    python -m benchmarks.delivery DATA [--ideal] [--only NAME]... [--misses]

Time is played forward. Before each conversation that needed a fact, all that was said until then is imported and
distilled. Its start, its prompts and the tool calls of each turn in need then go through Claude Code's hook handlers.
With --ideal the labelled facts are remembered in place of distilling, which measures delivery alone.
"""

import argparse
import json
import os
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import mean

from agentmem_cli import Memory, clients
from agentmem_cli.hooks import handlers
from agentmem_cli.hooks.events import Event
from benchmarks import real_sessions

MOST_CALLS = 25  # of a turn
NOT_TYPED = (
    "<local-command",
    "<bash-",
    "<task-notification",
    "[Request interrupted",
    "This session is being continued",
)


class Replay:
    def __init__(self, engineer, scratch, is_ideal):
        self.engineer, self.scratch, self.is_ideal = engineer, scratch, is_ideal
        self.memory = Memory.init(scratch / engineer.name, user="bench", commit=False).as_(project=engineer.project)
        self.records = {file.stem: records_in(file) for file in engineer.conversations}
        self.times = {
            (name[:8], record["uuid"][:8]): record["timestamp"]
            for name, records in self.records.items()
            for record in records
        }
        self.imported = defaultdict(int)  # records, by conversation
        self.remembered = set()
        self.marks = defaultdict(list)
        self.misses = []

    def run(self):
        needs = defaultdict(lambda: defaultdict(list))
        for label in self.engineer.labels:
            for need in label.get("needed", []):
                needs[need["session"]][need["message"]].append(label["fact"])
        for name, records in sorted(self.records.items(), key=lambda item: item[1][0]["timestamp"]):
            if name[:8] in needs:
                self.learn_until(records[0]["timestamp"])
                self.play(name, records, needs[name[:8]])

    def learn_until(self, time):
        grown = []
        for name, records in self.records.items():
            past = [record for record in records if record["timestamp"] < time]
            if len(past) > self.imported[name]:
                self.imported[name] = len(past)
                grown.append(self.scratch / f"{name}.jsonl")
                grown[-1].write_text("".join(json.dumps(record) + "\n" for record in past), encoding="utf-8")
        if grown:
            self.memory.import_(*grown)
        if self.is_ideal:
            self.remember_until(time)
        else:
            self.memory.distill(extractor="builtin")
        self.memory.index()

    def remember_until(self, time):
        for label in self.engineer.labels:
            if self.times[label["session"], label["message"]] < time and label["fact"] not in self.remembered:
                self.remembered.add(label["fact"])
                self.memory.remember(label["fact"], type=label["type"])

    def play(self, name, records, needs):
        event = {"session_id": name, "cwd": records[0].get("cwd") or str(self.scratch)}
        atoms = self.memory.list(kinds="atom")
        given = self.send("SessionStart", event | {"source": "startup"})
        self.marks["start"].append(len(given))
        for at, record in enumerate(records):
            if needs and (prompt := prompt_in(record)):
                recalled = self.send("UserPromptSubmit", event | {"prompt": prompt})
                self.marks["prompt"].append(len(recalled))
                given += recalled
            facts = needs.pop(record["uuid"][:8], [])
            if facts:
                given += self.play_calls(event, calls_of_turn(records[at + 1 :]))
            for fact in facts:
                self.judge(fact, atoms, given)

    def play_calls(self, event, calls):
        given = ""
        for call in calls[:MOST_CALLS]:
            tool = event | {"tool_name": call["name"], "tool_input": call["input"]}
            text = self.send("PreToolUse", tool) + self.send("PostToolUse", tool)
            self.marks["call"].append(len(text))
            given += text
        return given

    def send(self, name, payload):
        event = Event(clients.named("claude-code"), name, payload)
        reply = handlers.handle(self.memory.as_(agent="default").at(event.folder), event)
        return reply.get("hookSpecificOutput", {}).get("additionalContext", "")

    def judge(self, fact, atoms, given):
        holding = [atom for atom in atoms if fact in self.facts_in(atom)]
        is_delivered = any(f"[{atom.id}" in given for atom in holding)
        self.marks["in_memory"].append(bool(holding))
        self.marks["delivered"].append(is_delivered)
        if not is_delivered:
            self.misses.append(f"{'not given' if holding else 'not in memory'}: {fact}")

    def facts_in(self, atom):
        text = atom.text.strip()
        return {text, *(label["fact"] for label in self.engineer.labels_of(text, atom.evidence or text))}


def records_in(file):
    return [json.loads(line) for line in file.read_text(encoding="utf-8").split("\n") if line]


def blocks_in(record, kind):
    content = record["message"]["content"]
    blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
    return [block for block in blocks if block["type"] == kind]


def prompt_in(record):
    if record["type"] != "user" or record.get("isMeta") or record.get("isSidechain") or record.get("isCompactSummary"):
        return ""
    text = "\n".join(block["text"] for block in blocks_in(record, "text"))
    return "" if text.lstrip().startswith(NOT_TYPED) else text


def calls_of_turn(records):
    calls = []
    for record in records:
        if prompt_in(record):
            break
        calls += blocks_in(record, "tool_use")
    return calls


def figures(marks):
    return {"needs": len(marks["delivered"])} | {name: round(mean(values), 3) for name, values in marks.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--ideal", action="store_true", help="remember the labelled facts, and do not distill")
    parser.add_argument("--only", action="append", metavar="NAME", help="score this engineer alone; repeatable")
    parser.add_argument("--misses", action="store_true", help="print each fact that did not arrive")
    options = parser.parse_args()
    total = defaultdict(list)
    with tempfile.TemporaryDirectory() as scratch:
        # With a home of its own, since what a client's own instructions say is not given again.
        os.environ.update(HOME=scratch, AGENTMEM_HOME=f"{scratch}/home", AGENTMEM_BACKGROUND="off")
        for engineer in real_sessions.engineers(options.data, Path(scratch)):
            if options.only and engineer.name not in options.only:
                continue
            replay = Replay(engineer, Path(scratch), options.ideal)
            replay.run()
            print(engineer.name, json.dumps(figures(replay.marks)), flush=True)
            if options.misses:
                print(*replay.misses, sep="\n")
            for name, values in replay.marks.items():
                total[name] += values
    print("all", json.dumps(figures(total)))


if __name__ == "__main__":
    main()
