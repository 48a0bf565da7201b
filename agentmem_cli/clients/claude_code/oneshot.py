"""Claude Code as a plain model."""

import json

from agentmem_cli.clients.oneshot import Answer, Call, NoAnswer, complaint, json_object
from agentmem_cli.clients.records import Record, count, mapping, mappings, string

PROGRAM = "claude"
RECIPIENT = "Anthropic, or the provider that you have set Claude Code to use"
CHEAP_MODEL = "haiku"
LOG_IN = "start `claude` and run /login"

ARGUMENTS = (
    "--print",
    "--safe-mode",  # no hooks, plugins, skills or CLAUDE.md; unlike --bare, it keeps the login
    "--tools=",
    "--strict-mcp-config",
    "--disable-slash-commands",
    "--no-session-persistence",
    "--output-format=json",
)
VARIABLES = {
    "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",  # or it reads each `@path` in the prompt, even in safe mode
    "CLAUDE_CODE_MAX_RETRIES": "2",
}
_INPUT_COUNTS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")


def ask(call: Call) -> Answer:
    done = call.run(
        *ARGUMENTS,
        f"--model={call.model or CHEAP_MODEL}",
        f"--system-prompt-file={call.write('system.md', call.system)}",
        stdin=call.prompt,
        variables=VARIABLES | {"CLAUDE_CODE_MAX_OUTPUT_TOKENS": str(call.output_tokens)},
    )
    result = _result_in(done.stdout)
    usage = mapping(result.get("usage"))
    sent, written = sum(count(usage.get(name)) for name in _INPUT_COUNTS), count(usage.get("output_tokens"))
    if result.get("api_error") == "max_output_tokens":
        return Answer(string(result.get("result")), sent, written, is_cut_off=True)
    if done.returncode or result.get("is_error") or "result" not in result:
        raise NoAnswer(string(result.get("result")) or complaint(done))
    return Answer(string(result["result"]), sent, written)


def _result_in(output: str) -> Record:
    """With the user's `verbose` setting it prints a list of messages, of which the last is the result."""
    if not output.startswith("["):
        return json_object(output)
    try:
        return mappings(json.loads(output))[-1]
    except (ValueError, IndexError):
        return {}
