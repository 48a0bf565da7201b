"""What hooks cost on 10,000 passages, beside bare Python; and how importing grows with a transcript's size.

    python benchmarks/hooks.py [--engines tantivy,whoosh] [--atoms 100,20000] [--megabytes 50,200] [--beside COMMAND]

Hooks are timed in CPU time: those around a tool on workspaces where every atom names a command, a file or a symbol.
Commands that are compared take turns, so that a busy machine slows them alike.
"""

import argparse
import json
import random
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import corpus
from speed import AGENTMEM, environment, measure, timed, workspace

ROUNDS = 15


def turn(rng, number, prose=False):
    """A request, a command with 20 kB of output, and a reply, as Claude Code writes them; or as much in words."""
    text = " ".join(corpus.sentence(rng) for _ in range(3))
    call = {"type": "tool_use", "id": f"call-{number}", "name": "Bash", "input": {"command": f"make part-{number}"}}
    result = {"type": "tool_result", "tool_use_id": f"call-{number}", "content": f"{text}\n" * 80}
    said = [("user", text), ("assistant", [call]), ("user", [result]), ("assistant", text)]
    said = [("user", text), ("assistant", result["content"])] if prose else said
    return "".join(
        json.dumps({"type": role, "sessionId": "talk", "uuid": f"{number}-{n}", "message": {"content": content}}) + "\n"
        for n, (role, content) in enumerate(said)
    )


def through_a_conversation(folder, agentmem, engine):
    """A round at a time, the cost of each hook. Two builds can then take turns."""
    root, env = workspace(folder, "base"), environment(folder / "home", AGENTMEM_ENGINE=engine)
    timed([*agentmem, "init", root], env)
    timed([*agentmem, "index", "-w", root], env)
    hook, rng, transcript = [*agentmem, "hook", "claude-code"], random.Random(0), folder / "talk.jsonl"
    transcript.write_text("".join(turn(rng, number) for number in range(100)))
    passages = [line for file in sorted(root.glob("memory/*.md"))[:99] for line in file.read_text().split("\n")]
    prompts = rng.sample([" ".join(line.split()[2:14]) for line in passages if len(line) > 120], ROUNDS)

    def event(name, **more):
        return {"hook_event_name": name, "session_id": "talk", "cwd": str(root), **more}

    has_recalled = False
    for number, prompt in enumerate(prompts):
        steps = {
            "bare Python": ([sys.executable, "-c", "pass"], {}),
            "unregistered folder": (hook, event("UserPromptSubmit", prompt=prompt, cwd=str(folder))),
            "start": (hook, event("SessionStart")),
            "prompt": (hook, event("UserPromptSubmit", prompt=prompt)),
            "stop": (hook, event("Stop", transcript_path=str(transcript))),
            "compaction": (hook, event("PreCompact", transcript_path=str(transcript))),
            "prompt, with those changes to index": (hook, event("UserPromptSubmit", prompt=prompt)),
        }
        with transcript.open("a") as stream:
            stream.write(turn(rng, 100 + number))
        costs = {name: measure(command, env, json.dumps(given)) for name, (command, given) in steps.items()}
        has_recalled = has_recalled or "agentmem-memory" in costs["prompt"].output
        yield costs
    if errors := list((folder / "home").rglob("hooks.log")):
        sys.exit(errors[0].read_text())
    if not has_recalled:
        sys.exit("the prompt hook recalled nothing, so there was nothing to time")


def hooks(folder, engine, other):
    builds = {engine: AGENTMEM} | ({f"{engine}, the other build": [other]} if other else {})
    conversations = [
        through_a_conversation(folder / f"{engine}-{number}", agentmem, engine)
        for number, agentmem in enumerate(builds.values())
    ]
    rounds = list(zip(*conversations, strict=True))
    bare = statistics.median(costs["bare Python"].cpu for together in rounds for costs in together)
    for number, build in enumerate(builds):
        for name in rounds[0][number]:
            report(f"{build}, {name}", [together[number][name] for together in rounds], bare)


def report(name, costs, bare):
    cpu, memory = statistics.median(cost.cpu for cost in costs), max(cost.memory for cost in costs)
    print(f"{name}: {cpu:.3f} s, {cpu / bare:.1f} x bare Python, {memory:.0f} MiB", flush=True)


def around_tools(folder, atoms):
    rng, project, env = random.Random(0), folder / f"shop-{atoms}", environment(folder / f"home-{atoms}")
    subprocess.run(["git", "init", "-q", project], check=True)
    (project / "plain.py").write_text("".join(f"def step_{number}(): ...\n" for number in range(500)))
    timed([*AGENTMEM, "init"], env)
    written = Path(env["HOME"], "agentmem/memory/atoms")
    written.mkdir(parents=True, exist_ok=True)
    for number in range(atoms):
        named = (f"`make part-{number}`", f"src/part_{number}.py", f"`load_part_{number}()`")[number % 3]
        (written / f"{number}.md").write_text(f"{corpus.sentence(rng)} See {named}.\n")
    timed([*AGENTMEM, "remember", "Use bun.", "--command", "npm install*", "--guard", "deny"], env)
    measure([*AGENTMEM, "connect", "claude-code"], env, cwd=project)

    def event(name, tool, **given):
        return {"hook_event_name": name, "session_id": "talk", "cwd": str(project), "tool_name": tool, **given}

    line, file = {"command": 'make test | tail && git commit -m "npm install"'}, {"file_path": "plain.py"}
    guarded = event("PreToolUse", "Bash", tool_input={"command": "npm install"})
    idle = {
        "before a command": event("PreToolUse", "Bash", tool_input=line),
        "after a command": event("PostToolUse", "Bash", tool_input=line, tool_response={"stdout": "ok\n" * 200}),
        "before an edit": event("PreToolUse", "Edit", tool_input=file),
        "after an edit": event("PostToolUse", "Edit", tool_input=file),
    }
    hook, runs = [*AGENTMEM, "hook", "claude-code"], {}
    first = measure(hook, env, json.dumps(guarded))
    if '"deny"' not in first.output:
        sys.exit("the guard stopped nothing, so there is nothing to time")
    for number in range(ROUNDS):
        runs.setdefault("bare Python", []).append(measure([sys.executable, "-c", "pass"], env))
        asked = event("UserPromptSubmit", "", prompt=(written / f"{number}.md").read_text())
        for name, given in (idle | {"a guard stops a command": guarded, "a prompt brings an atom": asked}).items():
            runs.setdefault(name, []).append(measure(hook, env, json.dumps(given)))
    if any(cost.output for name in idle for cost in runs[name]):
        sys.exit("a call that was to match nothing matched something")
    if not any("agentmem-memory" in cost.output for cost in runs["a prompt brings an atom"]):
        sys.exit("the prompt hook recalled nothing, so there was nothing to time")
    runs["the first call after a change"] = [first]
    bare = statistics.median(cost.cpu for cost in runs["bare Python"])
    for name, costs in runs.items():
        report(f"{atoms} atoms, {name}", costs, bare)


def importing(folder, megabytes, prose):
    name, rng = f"{megabytes} MB of {'prose' if prose else 'tool output'}", random.Random(0)
    env, transcript = environment(folder / name), folder / "large.jsonl"
    with transcript.open("w") as stream:
        while stream.tell() < megabytes * 10**6:
            stream.write(turn(rng, stream.tell(), prose))
    timed([*AGENTMEM, "init"], env)
    seconds, memory = timed([*AGENTMEM, "import", transcript], env)
    with transcript.open("a") as stream:
        stream.write(turn(rng, -1))
    again = timed([*AGENTMEM, "import", transcript], env)
    print(
        f"import {name}: {seconds:.1f} s, {memory:.0f} MiB; one more turn {again[0]:.2f} s, {again[1]:.0f} MiB",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--engines", default="tantivy,whoosh")
    parser.add_argument("--atoms", default="100,20000")
    parser.add_argument("--megabytes", default="50,200")
    parser.add_argument("--beside", metavar="COMMAND", help="another build's `agentmem`, such as the last release's")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for engine in filter(None, args.engines.split(",")):
            hooks(Path(scratch), engine, args.beside)
        for atoms in filter(None, args.atoms.split(",")):
            around_tools(Path(scratch), int(atoms))
        for prose in (False, True):
            for megabytes in filter(None, args.megabytes.split(",")):
                importing(Path(scratch), int(megabytes), prose)


if __name__ == "__main__":
    main()
