"""How often a conversation is found from a one-line description of it, in other words.

DESCRIPTIONS has a line of {"session", "description"} for each, where `session` is the start of the conversation's id.
Every engineer gets a workspace of their own, and each description is one plain `search`. It runs the command, so that
an earlier release can be measured too.
"""

import argparse
import json
import os
import subprocess
import tempfile
from pathlib import Path

from real_sessions import engineers

TOPS = (1, 3)
ID_LENGTH = 8
DESCRIPTIONS = Path(__file__).with_name("data") / "descriptions.jsonl"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of real conversations")
    parser.add_argument("descriptions", type=Path, nargs="?", default=DESCRIPTIONS)
    parser.add_argument("--semantic", action="store_true", help="turn search by meaning on")
    parser.add_argument("--command", default="agentmem", help="the program to measure")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep the workspaces here, for the next run")
    arguments = parser.parse_args()
    lines = arguments.descriptions.read_text(encoding="utf-8").split("\n")
    described = [json.loads(line) for line in lines if line.strip()]
    places = []
    with tempfile.TemporaryDirectory() as scratch:
        folder = (arguments.keep or Path(scratch)).resolve()
        for engineer in engineers(arguments.data, Path(scratch)):
            ids = {file.stem[:ID_LENGTH] for file in engineer.conversations}
            own = [item for item in described if item["session"] in ids]
            if own:
                found = places_of(own, engineer, folder, arguments.command, arguments.semantic)
                report(engineer.name, found)
                places += found
    if len(places) != len(described):
        parser.error("some descriptions name a conversation that the data does not have")
    report("all", places)


def places_of(described, engineer, folder, command, semantic):
    """For each description, its conversation's place among those that the hits are from; None if it is not there."""
    workspace = folder / engineer.name
    environment = os.environ | {"AGENTMEM_HOME": str(folder / "home"), "AGENTMEM_BACKGROUND": "off"}

    def run(*words, stdin=""):
        line = [command, "--workspace", workspace, "--project", engineer.project, *words]
        done = subprocess.run(line, input=stdin, env=environment, stdout=subprocess.PIPE, encoding="utf-8", check=True)
        return done.stdout

    if not workspace.exists():
        run("init", workspace)
        run("import", *engineer.conversations)
    run("index", "--semantic" if semantic else "--no-semantic")
    queries = "".join(json.dumps(item["description"]) + "\n" for item in described)
    answers = run("search", "--batch", "-", stdin=queries).strip().split("\n")
    places = []
    for item, answer in zip(described, answers, strict=True):
        found = list(dict.fromkeys(hit.get("session", "")[:ID_LENGTH] for hit in json.loads(answer)))
        places.append(found.index(item["session"]) + 1 if item["session"] in found else None)
    return places


def report(name, places):
    shares = [sum(place is not None and place <= top for place in places) / len(places) for top in TOPS]
    figures = "  ".join(f"top {top} {share:.3f}" for top, share in zip(TOPS, shares, strict=True))
    print(f"{name:14} {len(places):4} descriptions  {figures}", flush=True)


if __name__ == "__main__":
    main()
