"""Gemini CLI as a plain model. It always saves the conversation, so that is removed after the call."""

import json
import re
import shutil
from pathlib import Path

from agentmem_cli.clients.gemini import home, project_root
from agentmem_cli.clients.oneshot import Answer, Call, NoAnswer, complaint, disguised, json_object, undisguised
from agentmem_cli.clients.records import count, mapping, string

PROGRAM = "gemini"
RECIPIENT = "Google"
CHEAP_MODEL = "flash-lite"
LOG_IN = "start `gemini` and run /auth"

ARGUMENTS = (
    "--output-format=json",
    "--approval-mode=default",
    "--extensions=none",
    "--allowed-mcp-server-names=no-such-server",  # an empty list would allow all
    "--prompt=",
)
# Google's API refuses the empty list of tools that Gemini CLI would send. So one tool stays on offer, under a rule
# that denies every use of it: a rule without a pattern would take it off the list.
OFFERED_TOOL = "list_directory"
POLICY = '[[rule]]\ntoolName = "*"\nargsPattern = ".*"\ndecision = "deny"\npriority = 999\n'
# The settings of the call's folder, which come before the user's and leave an administrator's in force.
SETTINGS = {
    "hooksConfig": {"enabled": False},
    "tools": {"core": [OFFERED_TOOL], "sandbox": False, "discoveryCommand": ""},
    "skills": {"enabled": False},
    "ide": {"enabled": False},
    "context": {"includeDirectoryTree": False},
    "general": {"maxAttempts": 2, "enableAutoUpdate": False},
    "model": {"maxSessionTurns": 3},
}
VARIABLES = {
    "GEMINI_CLI_TRUST_WORKSPACE": "true",  # or it would not read those settings
    "GEMINI_CLI_NO_RELAUNCH": "true",
    "NO_BROWSER": "true",  # or, when signed out, it would take the prompt for the answer to "Open a browser?"
}
FILE_SIGN = "@"  # `@path` would add that file's text


def ask(call: Call) -> Answer:
    call.write(".gemini/settings.json", json.dumps(SETTINGS))
    call.write("policy.toml", POLICY)
    variables = VARIABLES | {"GEMINI_SYSTEM_MD": call.write("system.md", call.system)}
    variables |= dict.fromkeys(("TMPDIR", "TEMP"), str(call.folder))  # its report of an error quotes the prompt
    try:
        done = call.run(
            *ARGUMENTS,
            "--policy=policy.toml",
            f"--model={call.model or CHEAP_MODEL}",
            stdin=disguised(call.prompt, FILE_SIGN),
            variables=variables,
        )
    finally:
        _remove_conversations(call.folder)

    result = json_object(done.stdout) or json_object(done.stderr)
    error = mapping(result.get("error"))
    if error:
        raise NoAnswer(f"{string(error.get('message'))} ({string(error.get('code'))})")
    if done.returncode or "response" not in result:
        raise NoAnswer(re.sub(r"\x1b\[\d+m", "", complaint(done)))
    models = mapping(mapping(result.get("stats")).get("models")).values()
    counts = [mapping(mapping(model).get("tokens")) for model in models]
    sent = sum(count(tokens.get("prompt")) for tokens in counts)
    written = sum(count(tokens.get("candidates")) + count(tokens.get("thoughts")) for tokens in counts)
    return Answer(undisguised(string(result["response"]), FILE_SIGN), sent, written)


def _remove_conversations(folder: Path) -> None:
    for saved in home().glob("tmp/*/"):
        if Path(project_root(saved)) == folder:
            shutil.rmtree(saved / "chats", ignore_errors=True)
