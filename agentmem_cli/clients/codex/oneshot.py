"""Codex as a plain model. The user's config.toml stays loaded, because it names their provider."""

import json
import re

import tomlkit

from agentmem_cli.clients.codex import home
from agentmem_cli.clients.oneshot import (
    PREAMBLE,
    Answer,
    Call,
    NoAnswer,
    complaint,
    disguised,
    events_of,
    json_object,
    undisguised,
)
from agentmem_cli.clients.records import Record, count, mapping, mappings, string
from agentmem_cli.workspace.text import decode_text

PROGRAM = "codex"
RECIPIENT = "OpenAI, or the provider that you have set Codex to use"
CHEAP_MODEL = "its smallest model"
LOG_IN = "run `codex login`"

ARGUMENTS = ("exec", "--ephemeral", "--skip-git-repo-check", "--ignore-rules", "--sandbox=read-only", "--json")
FEATURES_OFF = (
    "apps browser_use code_mode code_mode_host code_mode_only computer_use goals hooks image_generation js_repl "
    "memories multi_agent multi_agent_v2 plugins shell_snapshot shell_tool sleep_tool tool_suggest "
    "unbounded_connection_retries unified_exec view_image"
)
SETTINGS = (
    *(f"features.{name}=false" for name in FEATURES_OFF.split()),
    "agents.enabled=false",
    "approval_policy=never",
    "include_environment_context=false",
    "include_permissions_instructions=false",
    "model_reasoning_effort=medium",
    "notify=[]",
    "project_doc_max_bytes=0",
    "skills.include_instructions=false",
    "tools.experimental_request_user_input.enabled=false",
    "tools.update_plan.enabled=false",
    "web_search=disabled",
)
# No setting removes the tools that come with a model, so the call has its own entry in the catalog of models.
PLAIN_ENTRY: Record = {
    "tool_mode": None,
    "apply_patch_tool_type": None,
    "experimental_supported_tools": [],
    "multi_agent_version": None,
    "supports_search_tool": False,
    "default_service_tier": None,  # the faster tiers cost more
}
SKILL_SIGN = "$"  # `$name` would add that skill's text
_SMALL_MODEL = re.compile(r"-(?:luna|mini)\b")


def ask(call: Call) -> Answer:
    catalog = mappings(json_object(_output_of(call, "debug", "models")).get("models"))
    model = call.model or _cheap_model(catalog)
    entries = [entry | PLAIN_ENTRY for entry in catalog]
    settings = [
        *SETTINGS,
        f"mcp_servers={_servers_off(call)}",
        f"model_catalog_json={_quoted(call.write('models.json', json.dumps({'models': entries})))}",
        f"model_instructions_file={_quoted(call.write('system.md', PREAMBLE))}",  # some models get this twice
        f"developer_instructions={_quoted(call.system.removeprefix(PREAMBLE).strip())}",
    ]
    options = [f"--config={setting}" for setting in settings]
    if model:
        options.append(f"--model={model}")
    done = call.run(*ARGUMENTS, *options, "-", stdin=disguised(call.prompt, SKILL_SIGN))

    items = [mapping(event.get("item")) for event in events_of(done, "item.completed")]
    messages = [string(item.get("text")) for item in items if item.get("type") == "agent_message"]
    text = undisguised(messages[-1], SKILL_SIGN) if messages else ""
    for event in events_of(done, "turn.completed"):
        usage = mapping(event.get("usage"))
        return Answer(text, count(usage.get("input_tokens")), count(usage.get("output_tokens")))
    for event in events_of(done, "turn.failed"):
        reason = string(mapping(event.get("error")).get("message"))
        if "max_output_tokens" in reason:
            return Answer(text, is_cut_off=True)
        raise NoAnswer(reason)
    raise NoAnswer(complaint(done))


def _cheap_model(catalog: list[Record]) -> str:
    """The catalog is OpenAI's, best first. With another provider, "" leaves the user's own model in place."""
    file = home() / "config.toml"
    try:
        config = tomlkit.parse(decode_text(file.read_bytes()) if file.is_file() else "")
    except tomlkit.exceptions.TOMLKitError as error:
        raise NoAnswer(f"{file}: {error}") from None
    if config.get("model_provider", "openai") != "openai":
        return ""
    listed = [string(entry.get("slug")) for entry in catalog if entry.get("visibility") == "list"]
    small = [name for name in listed if _SMALL_MODEL.search(name)]
    if not small:
        raise NoAnswer("it lists no small model, so choose one with --model")
    return small[0]


def _servers_off(call: Call) -> str:
    """A TOML table that turns each MCP server off by name, which is the only way."""
    listing = _output_of(call, "mcp", "list", "--json", "--config=features.plugins=false")
    try:
        names = [string(server.get("name")) for server in mappings(json.loads(listing))]
    except ValueError:
        raise NoAnswer("its list of MCP servers cannot be read") from None
    return "{" + ",".join(f"{_quoted(name)}={{enabled=false}}" for name in names) + "}"


def _output_of(call: Call, *arguments: str) -> str:
    done = call.run(*arguments)
    if done.returncode:
        raise NoAnswer(complaint(done))
    return done.stdout


def _quoted(text: str) -> str:
    return tomlkit.string(text).as_string()
