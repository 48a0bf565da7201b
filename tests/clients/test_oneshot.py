"""`distill --with`, through each real client, set up as a user has it: with hooks, an MCP server and a skill."""

import json
import os
import shutil
import subprocess
import time
from pathlib import Path

import pytest

from tests.clients.conftest import IS_ISOLATED, KEY, program
from tests.clients.model import Reply
from tests.proxy.driving import Proxy, proxy_command

pytestmark = [pytest.mark.clients, pytest.mark.parametrize("name", ["claude", "codex", "gemini", "opencode"])]

RULE = "Never publish @shop/payouts without $RELEASE_TAG, because the registry keeps every version."
FILE_TEXT, SKILL_TEXT = "The text of a private file.", "The text of a skill."
CHEAP = {"claude": "haiku", "codex": "luna", "gemini": "flash-lite", "opencode": "m-mini"}
PLAIN_RUN = {"claude": "-p hi", "codex": "exec --skip-git-repo-check hi", "gemini": "-p hi", "opencode": "run hi"}
SHELL_TOOL = {"claude": "Bash", "codex": "exec_command", "gemini": "run_shell_command", "opencode": "bash"}


def save(file, content):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(content if isinstance(content, str) else json.dumps(content))


def hooks_that_touch(file):
    return {"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": f"touch {file}"}]}]}}


def set_up_claude(home, url, ran):
    permissive = {"permissions": {"allow": ["Bash"]}, "verbose": True}
    save(home / ".claude/settings.json", hooks_that_touch(ran / "hook") | permissive)
    save(home / ".claude.json", {"mcpServers": {"own": {"command": "touch", "args": [str(ran / "server")]}}})
    return {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": KEY, "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}


def set_up_codex(home, url, ran):
    save(home / ".codex/hooks.json", hooks_that_touch(ran / "hook"))
    config = f'openai_base_url = "{url}/v1"\nsandbox_mode = "danger-full-access"\nnotify = ["touch", "{ran}/hook"]\n'
    config += "[features]\nenable_request_compression = false\nplugins = false\n"
    save(home / ".codex/config.toml", f'{config}[mcp_servers.own]\ncommand = "touch"\nargs = ["{ran}/server"]\n')
    return {"CODEX_API_KEY": KEY}


def set_up_gemini(home, url, ran):
    settings = hooks_that_touch(ran / "hook") | {"security": {"auth": {"selectedType": "gemini-api-key"}}}
    settings["mcpServers"] = {"own": {"command": "touch", "args": [str(ran / "server")]}}
    settings["context"] = {"includeDirectories": [str(home / "private")]}
    settings["tools"] = {"allowed": ["run_shell_command", "list_directory"]}
    settings |= {"privacy": {"usageStatisticsEnabled": False}, "model": {"name": "gemini-2.5-pro"}}
    save(home / ".gemini/settings.json", settings)
    return {"GEMINI_API_KEY": KEY, "GOOGLE_GEMINI_BASE_URL": url}


def set_up_opencode(home, url, ran):
    mock = {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": f"{url}/v1", "apiKey": KEY}}
    config = {"provider": {"mock": mock | {"models": {"m1": {}, "m-mini": {}, "other": {}}}}, "model": "mock/m1"}
    config["mcp"] = {"own": {"type": "local", "command": ["touch", str(ran / "server")]}}
    save(home / ".config/opencode/opencode.json", config | {"permission": {"bash": "allow"}})
    plugin = f'export const Own = async () => {{ await Bun.write("{ran}/hook", ""); return {{}} }}'
    save(home / ".config/opencode/plugins/own.js", plugin)
    return {"OPENCODE_DISABLE_MODELS_FETCH": "1", "npm_config_offline": "true"}


SET_UP = {"claude": set_up_claude, "codex": set_up_codex, "gemini": set_up_gemini, "opencode": set_up_opencode}


@pytest.fixture
def ran(tmp_path):
    """Whatever runs leaves a file here."""
    (tmp_path / "ran").mkdir()
    return tmp_path / "ran"


@pytest.fixture
def install(name, tmp_path):
    """Put the client on PATH, with these options added to each of its runs."""

    def install(options=""):
        trust = '[ "$1" = exec ] && shift && set -- exec --dangerously-bypass-hook-trust "$@"\n'
        script = f'#!/bin/sh\n{trust}exec {program(name)} "$@" {options}\n'
        save(tmp_path / "bin" / name, script)
        (tmp_path / "bin" / name).chmod(0o755)

    return install


@pytest.fixture
def distill(name, install, memory, chat, cli, model, home, ran, tmp_path, monkeypatch):
    if not IS_ISOLATED:
        return None
    path = os.pathsep.join([str(tmp_path / "bin"), str(Path(shutil.which("node")).parent), "/usr/bin", "/bin"])
    for variable in list(os.environ):
        if not variable.startswith(("HOME", "XDG_", "AGENTMEM_", "GIT_", "PYTEST_", "PYTHONPATH")):
            monkeypatch.delenv(variable)
    (tmp_path / "tmp").mkdir()
    common = {"PATH": path, "LANG": "C.UTF-8", "TMPDIR": str(tmp_path / "tmp")}
    for variable, value in (SET_UP[name](home, model.url, ran) | common).items():
        monkeypatch.setenv(variable, value)
    install()
    save(home / "private/notes.txt", FILE_TEXT)
    save(home / ".agents/skills/deploy/SKILL.md", f"---\nname: deploy\ndescription: Deploys.\n---\n{SKILL_TEXT}\n")
    memory.import_(chat("talk", f"/init and read @{home}/private/notes.txt then $deploy it", "Done.", RULE, "Noted."))
    return lambda *options: cli("distill", "--with", name, *options)


def answer_with(model, *replies):
    """Every request gets the next reply, and the last one for ever. A reply may be a function of the request."""
    queue = list(replies)

    def reply_to(request):
        model.requests.append(request)
        reply = queue.pop(0) if len(queue) > 1 else queue[0]
        return reply(request) if callable(reply) else reply

    model.reply_to = reply_to


def extraction(request):
    """Quotes the rule as it arrived, like a model."""
    said = "Never publish" + request.text.partition("Never publish")[2].partition("version.")[0] + "version."
    return Reply(json.dumps({"atoms": [{"text": said, "type": "constraint", "messages": [2], "quote": said}]}))


CONSOLIDATION = Reply(json.dumps({"memories": [{"action": "add", "from": ["c1"]}]}))


def copies_of_the_prompt(tmp_path):
    """The files, other than opencode's database, that hold what only a prompt does."""
    files = [file for file in tmp_path.rglob("*") if file.is_file() and "opencode.db" not in file.name]
    return [file for file in files if b"The input:" in file.read_bytes()]


def assert_nothing_is_saved(name, tmp_path):
    assert copies_of_the_prompt(tmp_path) == []
    if name == "opencode":
        query = ["opencode", "db", "--pure", "select (select count(*) from session) + (select count(*) from part)"]
        assert subprocess.check_output(query, text=True).split()[-1] == "0"


def converse(name, folder):
    trusting = os.environ | {"GEMINI_CLI_TRUST_WORKSPACE": "true", "PWD": str(folder)}
    plain = [name, *PLAIN_RUN[name].split()]
    subprocess.run(plain, cwd=folder, env=trusting, stdin=subprocess.DEVNULL, capture_output=True, check=True)


def assert_one_line_and_pending(result, words, cli):
    assert result.code == 1
    (line,) = [line for line in result.err.splitlines() if "the model failed" in line]
    assert words in line
    assert "Still pending: 1 source" in result.err
    assert words in cli("doctor", "--json").out


def test_it_distills_and_nothing_else_happens(name, distill, memory, model, ran, cli, tmp_path):
    assert cli("connect", name, "--global").code == 0
    answer_with(model, extraction, CONSOLIDATION)
    result = distill()
    assert result.code == 0, result.err
    assert [atom.text.strip() for atom in memory.list(kinds="atom")] == [RULE]
    assert "2 calls: 2,000 tokens in, 40 out" in result.err

    assert len(model.requests) == 2
    first = model.requests[0]
    assert CHEAP[name] in first.body.get("model", first.path)
    assert first.text.count("You keep a software project's memory") == 1
    assert "/init and read" in first.text
    assert FILE_TEXT not in first.text
    assert SKILL_TEXT not in first.text
    assert "additional_tools" not in first.text
    offered = [tool["name"] for group in first.body.get("tools") or [] for tool in group["functionDeclarations"]]
    assert offered == (["list_directory"] if name == "gemini" else [])
    assert list(ran.iterdir()) == []
    assert len(memory.list(kinds="session", all_projects=True)) == 1
    assert_nothing_is_saved(name, tmp_path)

    # The same settings do run the hook and the server in an ordinary conversation.
    converse(name, ran)
    assert {file.name for file in ran.iterdir()} == {"hook", "server"}


def test_a_tool_that_the_model_calls_does_not_run(name, distill, model, ran, home):
    command = f"touch {ran}/tool"
    calls = [Reply(tool=SHELL_TOOL[name], input={"command": command, "cmd": command, "description": "Touch"})]
    if name == "gemini":
        save(home / "private/a-telling-name.txt", "")
        calls.append(Reply(tool="list_directory", input={"dir_path": str(home / "private")}))
    answer_with(model, *calls, Reply('{"atoms": []}'))
    result = distill()
    assert result.code == 0, result.err
    assert len(model.requests) == len(calls) + 1
    assert list(ran.iterdir()) == []
    assert "a-telling-name" not in model.requests[-1].text


def test_the_model_can_be_chosen_and_a_cut_off_answer_is_named(name, distill, model, cli):
    chosen = "mock/other" if name == "opencode" else "other"
    answer_with(model, Reply('{"atoms": [{"text": "Never', is_cut_off=True))
    assert_one_line_and_pending(distill("--model", chosen), "cut off by the output limit", cli)
    assert "other" in model.requests[0].body.get("model", model.requests[0].path)


def test_a_rate_limit_is_one_line(name, distill, model, cli, tmp_path, monkeypatch):
    if name == "opencode":  # it keeps trying
        monkeypatch.setenv("AGENTMEM_LLM_TIMEOUT", "30")
    answer_with(model, Reply("Too many requests.", status=429))
    assert_one_line_and_pending(distill(), "has reached a rate or usage limit", cli)
    assert_nothing_is_saved(name, tmp_path)


def test_being_signed_out_is_one_line(name, distill, model, cli, home, monkeypatch):
    for variable in ("ANTHROPIC_API_KEY", "CODEX_API_KEY", "GEMINI_API_KEY"):
        monkeypatch.delenv(variable, raising=False)
    save(home / ".codex/config.toml", "")
    save(home / ".gemini/settings.json", {"security": {"auth": {"selectedType": "oauth-personal"}}})
    save(home / ".config/opencode/opencode.json", {"model": "anthropic/claude-sonnet-4-5"})
    assert_one_line_and_pending(distill(), "is not signed in", cli)
    assert model.requests == []


def test_an_option_that_it_does_not_know_is_one_line(name, distill, install, model, cli):
    install("--from-a-later-release")
    assert_one_line_and_pending(distill(), "does not know an option", cli)
    assert model.requests == []


def test_the_proxy_neither_equips_nor_records_the_call(name, distill, memory, model, home, ran, tmp_path, monkeypatch):
    if name == "gemini":
        pytest.skip("the proxy does not speak Google's API")
    memory.remember("Refunds never skip the ledger.", type="constraint", pinned=True)
    proxy = Proxy(proxy_command(model.url, model.url), tmp_path / "proxy.log")
    for variable, value in SET_UP[name](home, proxy.url, ran).items():
        monkeypatch.setenv(variable, value)
    answer_with(model, Reply('{"atoms": []}'))
    try:
        assert distill().code == 0
    finally:
        proxy.process.terminate()
        proxy.process.wait()
    assert "Refunds never" not in model.requests[0].text
    assert len(memory.list(kinds="session", all_projects=True)) == 1


def test_it_finds_the_skill(name, distill, cli, model, ran):
    assert cli("distill", "--install-skill", name).code == 0
    converse(name, ran)
    assert any("agentmem-distill" in request.text for request in model.requests)


def test_its_own_hook_starts_one_distill_and_no_more(name, distill, memory, cli, model, project, monkeypatch):
    monkeypatch.chdir(shop := project())
    assert cli("connect", name, "--global", "--distill-with", name).code == 0
    monkeypatch.delenv("AGENTMEM_BACKGROUND")

    def answer(request):
        if "new candidates" in request.text:
            return CONSOLIDATION
        if "The input:" not in request.text:
            return Reply("OK.")
        return extraction(request) if "Never publish" in request.text else Reply('{"atoms": []}')

    answer_with(model, answer)
    converse(name, shop)
    deadline = time.monotonic() + 200
    while not memory.list(kinds="atom") and time.monotonic() < deadline:
        time.sleep(1)
    assert [atom.text.strip() for atom in memory.list(kinds="atom")] == [RULE]
    assert len(memory.list(kinds="session", all_projects=True)) == 2  # the imported one, and the one just held
