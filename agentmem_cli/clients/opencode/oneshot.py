"""opencode as a plain model. It always saves the conversation, so that is deleted after the call."""

import json
import os
import re
from contextlib import suppress
from pathlib import Path

from agentmem_cli.clients.oneshot import Answer, Call, Done, NoAnswer, complaint, events_of, json_object
from agentmem_cli.clients.records import Record, count, document, mapping, mappings, string

PROGRAM = "opencode"
RECIPIENT = "the provider of that model in opencode"
CHEAP_MODEL = "your small_model, else a small one of the provider that you use"
LOG_IN = "run `opencode auth login`"

AGENT = "agentmem-oneshot"
NO_TOOLS = {"*": "deny"}
VARIABLES = {
    "OPENCODE_PERMISSION": json.dumps(NO_TOOLS),
    "OPENCODE_DISABLE_AUTOCOMPACT": "1",
    "OPENCODE_DISABLE_AUTOUPDATE": "1",
    "OPENCODE_DISABLE_CLAUDE_CODE": "1",
    "OPENCODE_DISABLE_EXTERNAL_SKILLS": "1",
    "OPENCODE_DISABLE_PROJECT_CONFIG": "1",
}
SMALL_MODELS = ("haiku", "luna", "mini", "flash")  # words in their names


def ask(call: Call) -> Answer:
    config = json_object(_output_of(call, "debug", "config"))  # it prints keys and tokens as ***
    model = call.model or string(config.get("small_model")) or _cheap_model(call, config)
    variables = VARIABLES | {
        "OPENCODE_CONFIG_CONTENT": json.dumps(_inline_config(call, config)),
        "OPENCODE_EXPERIMENTAL_OUTPUT_TOKEN_MAX": str(call.output_tokens),
    }
    arguments = ["run", "--pure", "--format=json", f"--agent={AGENT}", f"--title={AGENT}", f"--model={model}"]
    try:
        # Only its log says why a model cannot be used, or why it keeps trying.
        done = call.run(*arguments, "--print-logs", "--log-level=ERROR", stdin=call.prompt, variables=variables)
    finally:
        _delete_conversations(call)

    steps = [mapping(event.get("part")) for event in events_of(done, "step_finish")]
    if done.returncode or not steps or events_of(done, "error"):
        raise NoAnswer(_reason(done))
    texts = [string(mapping(event.get("part")).get("text")) for event in events_of(done, "text")]
    sent = written = 0
    for step in steps:
        tokens = mapping(step.get("tokens"))
        sent += count(tokens.get("input")) + sum(map(count, mapping(tokens.get("cache")).values()))
        written += count(tokens.get("output")) + count(tokens.get("reasoning"))
    return Answer("\n".join(texts), sent, written, is_cut_off=steps[-1].get("reason") == "length")


def _inline_config(call: Call, config: Record) -> Record:
    """It comes before every file. The user's own inline configuration may name their provider, so it is kept."""
    agent = {"mode": "primary", "prompt": call.system, "permission": NO_TOOLS, "steps": 3}
    try:
        own = mapping(json.loads(os.environ.get("OPENCODE_CONFIG_CONTENT") or "{}"))
    except ValueError:
        raise NoAnswer("OPENCODE_CONFIG_CONTENT must be plain JSON, without comments") from None
    return own | {
        "agent": {AGENT: agent},
        "mcp": {name: {"enabled": False} for name in mapping(config.get("mcp"))},
        "share": "disabled",
        "snapshot": False,
    }


def _cheap_model(call: Call, config: Record) -> str:
    """Never of another provider than the user's: left to itself, opencode falls back on a free service."""
    usual = string(config.get("model")) or _last_used_model()
    if not usual:
        raise NoAnswer("it has no model of your choosing, so name one with --model PROVIDER/MODEL")
    models = _output_of(call, "models", usual.partition("/")[0]).split()
    for word in SMALL_MODELS:
        small = [model for model in models if re.search(rf"\b{word}\b", model.partition("/")[2])]
        if small:
            return max(small, key=_version)
    return usual


def _version(model: str) -> list[int]:
    return [int(number) for number in re.findall(r"(?<!\d)\d{1,2}(?!\d)", model)]


def _last_used_model() -> str:
    file = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state") / "opencode/model.json"
    for state in document(file) if file.is_file() else []:
        for recent in mappings(state.get("recent")):
            return f"{recent.get('providerID')}/{recent.get('modelID')}"
    return ""


def _reason(done: Done) -> str:
    for event in events_of(done, "error"):
        error = mapping(event.get("error"))
        details = mapping(error.get("data"))
        if error.get("name") != "UnknownError":
            return f"{string(details.get('message'))} ({string(details.get('statusCode') or error.get('name'))})"
    if done.stderr.startswith("opencode run"):
        return "unknown option"  # it prints only its help
    logged = re.search(r'\berror(?:\.error)?="((?:[^"\\]|\\.)+)"', done.stderr)
    return logged[1] if logged else complaint(done)


def _delete_conversations(call: Call) -> None:
    """Those of an earlier call that was killed go too."""
    with suppress(NoAnswer, ValueError):
        for session in mappings(json.loads(_output_of(call, "session", "list", "--format=json"))):
            if Path(string(session.get("directory"))) == call.folder:
                _output_of(call, "session", "delete", string(session.get("id")))


def _output_of(call: Call, *arguments: str) -> str:
    done = call.run(*arguments, "--pure", variables=VARIABLES)
    if done.returncode:
        raise NoAnswer("unknown option" if done.stderr.startswith(f"opencode {arguments[0]}") else complaint(done))
    return done.stdout
