"""Replay captured client events through the real hooks, in a scratch home, and check what comes of them.

    python scripts/replay_hooks.py FOLDER

FOLDER has a folder per client: `hook-stdin.jsonl` with the transcripts that it names, or for opencode
`plugin-events.jsonl` with `export.json`, which are played to our plugin under Node. The conversations are expected to
have run `APP_ENV=test ./run_tests.sh` in /home/dev/shop, and to have left the todo "Document the fix" open.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

CAPTURED_PROJECT, COMMAND, TODO = "/home/dev/shop", "APP_ENV=test ./run_tests.sh", "Document the fix"
PINNED, RECALLED = "Deploys are frozen on Fridays.", "To get the test suite passing, run it with two workers."
SILENT = ("PreCompact", "PostCompact", "PreCompress", "SessionEnd", "PreToolUse", "BeforeTool", "Stop", "AfterAgent")

PLAYER = """
import fs from "node:fs"
const [plugin, folder, directory] = process.argv.slice(1)
const { Agentmem } = await import(plugin)
const read = (name) => fs.readFileSync(`${folder}/${name}`, "utf8").replaceAll("/home/dev/shop", directory)
const { info, messages } = JSON.parse(read("export.json"))
const get = async ({ path }) => ({ data: path.id === info.id ? info : { id: path.id } })
const list = async ({ path }) => ({ data: path.id === info.id ? messages : [] })
const hooks = await Agentmem({ client: { session: { get, messages: list } }, directory })
const say = (name, context) => console.log(JSON.stringify([name, context]))
let start = "startup"
for (const { e: name, i: given } of read("plugin-events.jsonl").trim().split("\\n").map((line) => JSON.parse(line))) {
  if (name === "system.transform") {
    const system = []
    await hooks["experimental.chat.system.transform"](given, { system })
    say(start, system.join(""))
  } else if (name === "compacting") await hooks["experimental.session.compacting"](given.i, given.o)
  else if (hooks[name]) await hooks[name](given.i, given.o)
  else await hooks.event({ event: { type: name, properties: given } })
  if (name === "chat.message") say("prompt", given.o.parts.slice(1).map((part) => part.text).join(""))
  start = name === "session.compacted" ? "compact" : "startup"
}
"""


def agentmem(*arguments, stdin=""):
    command = [sys.executable, "-m", "agentmem_cli", *map(str, arguments)]
    return subprocess.run(command, input=stdin, capture_output=True, text=True, check=True).stdout


def play_hooks(client, folder, project):
    """Yields each event's name or source with the context that it got."""
    transcripts = {}
    for file in folder.glob("*.jsonl"):
        if file.name != "hook-stdin.jsonl":
            copy = project.parent / file.name
            copy.write_text(file.read_text().replace(CAPTURED_PROJECT, str(project)))
            transcripts[copy] = copy.read_text()
    for line in (folder / "hook-stdin.jsonl").read_text().replace(CAPTURED_PROJECT, str(project)).splitlines():
        event = json.loads(line)
        own = [
            file for file, text in transcripts.items() if event["session_id"] in text and "subagent" not in file.name
        ]
        event["transcript_path"] = str(own[0]) if own else event["transcript_path"]
        reply = json.loads(agentmem("hook", client, stdin=json.dumps(event)) or "{}")
        name = event["hook_event_name"]
        assert not (reply and name in SILENT), (name, reply)
        kind = "prompt" if name in ("UserPromptSubmit", "BeforeAgent") else event.get("source", name)
        yield kind, reply.get("hookSpecificOutput", {}).get("additionalContext", "")


def play_plugin(folder, project):
    plugin = (project / ".opencode/plugins/agentmem.js").rename(project / "plugin.mjs")
    command = ["node", "--input-type=module", "-e", PLAYER, plugin.as_uri(), folder, project]
    return map(json.loads, subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines())


def check(client, folder, home):
    for name in [name for name in os.environ if name.startswith(("AGENTMEM_", "XDG_", "CLAUDE", "CODEX_", "GEMINI_"))]:
        del os.environ[name]
    os.environ.update(HOME=str(home), USERPROFILE=str(home), AGENTMEM_BACKGROUND="off")
    subprocess.run(["git", "init", "--quiet", project := home / "shop"], check=True)
    os.chdir(project)
    agentmem("init")
    agentmem("connect", client)
    agentmem("remember", PINNED, "--pin")
    agentmem("remember", RECALLED)
    replies = list(play_plugin(folder, project) if client == "opencode" else play_hooks(client, folder, project))
    given = {kind: [text for other, text in replies if other == kind] for kind, _ in replies}
    assert all(PINNED in text for text in given["startup"] + given.get("SubagentStart", [])), "no wake text"
    assert (given["startup"][0] + given["prompt"][0]).count(RECALLED) == 1, "not recalled exactly once"
    assert all(TODO in text.partition(PINNED)[0] for text in given.get("compact", [])), "the snapshot is not first"
    stored = "".join(session["text"] for session in json.loads(agentmem("list", "--kind", "session", "--json")))
    assert stored.count(f"```input\n{COMMAND}\n") == 1, "the command is not stored exactly once"
    assert "HOOKCTX" not in stored, "hook context was captured"
    assert not list(home.rglob("hooks.log")), "a hook failed"
    print(f"{client}: {len(replies)} replies right, {len(given.get('compact', []))} of them after a compaction")


if __name__ == "__main__":
    captured = Path(sys.argv[1]).resolve()
    for client in ("claude-code", "codex", "gemini", "opencode"):
        with tempfile.TemporaryDirectory() as scratch:
            check(client, captured / client, Path(scratch).resolve())
            os.chdir(captured)
