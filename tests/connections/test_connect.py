import json
import subprocess
import tomllib

import pytest

from agentmem_cli.clients import NAMES
from agentmem_cli.workspace.registry import find_workspace

THEIRS = '{\r\n\t"model": "é", "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say done"}]}]}\r\n}'


@pytest.fixture
def shop(memory, project, monkeypatch):
    monkeypatch.setenv("OPENCLAW_WORKSPACE_DIR", str(memory.root))  # OpenClaw is connected only once it has one
    monkeypatch.chdir(folder := project())
    return folder


@pytest.fixture
def files(shop, home):
    """Every file and folder that a client could read."""

    def files():
        tops = [*shop.glob(".*"), shop / ".git/info", *home.glob(".*"), home / ".config/opencode"]
        tops = [top for top in tops if top.name not in (".git", ".cache", ".config", ".local")]
        found = [path for top in tops for path in (top, *top.rglob("*")) if path.exists()]
        return {path: path.is_file() and path.read_bytes() for path in found}

    return files


def save(file, text):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(text.encode())
    return file


@pytest.mark.parametrize("scope", [(), ("--global",)])
@pytest.mark.parametrize("client", NAMES)
def test_connecting_is_idempotent_unseen_by_git_and_undone_cleanly(shop, cli, git, files, client, scope):
    before = files()
    assert f"hook {client}" in cli("connect", client, *scope, "--dry-run").out.replace('", "', " ")
    assert (files(), find_workspace(shop, registered_only=True)) == (before, None)
    assert cli("connect", client, *scope).code == 0
    connected = files()
    assert connected != before
    assert git(shop, "status", "--porcelain") == ""
    assert cli("connect", client, *scope, "--json").json["diffs"] == {}
    assert [f["status"] for f in cli("doctor", "--json").json if f["check"] == client] == [
        "warning" if client == "codex" else "ok"
    ]
    cli("disconnect", client, *scope)
    assert files() == before


def test_others_settings_are_kept_and_come_back_byte_for_byte(shop, cli):
    file = save(shop / ".claude/settings.local.json", THEIRS)
    cli("connect", "claude-code")
    cli("connect", "claude-code", "--agent", "scout")
    settings = json.loads(file.read_bytes())
    theirs, ours = (group["hooks"][0]["command"] for group in settings["hooks"]["Stop"])
    assert (settings["model"], theirs) == ("é", "say done")
    assert ours.endswith("hook claude-code --agent scout")
    cli("disconnect", "claude-code")
    assert file.read_bytes() == THEIRS.encode()


def test_what_the_user_added_since_survives_disconnecting(shop, cli):
    cli("connect", "gemini")
    settings = json.loads((file := shop / ".gemini/settings.json").read_text())
    settings["hooks"]["AfterAgent"][0]["hooks"].append(mine := {"type": "command", "command": "say done"})
    file.write_text(json.dumps(settings | {"theme": "dark"}))
    cli("disconnect", "gemini")
    assert json.loads(file.read_text()) == {"theme": "dark", "hooks": {"AfterAgent": [{"hooks": [mine]}]}}


def test_codexs_own_tables_and_comments_survive(shop, home, cli):
    file = save(home / ".codex/config.toml", '# Mine.\nmodel = "x"\n')
    assert "approve" in cli("connect", "codex", "--global").err
    assert tomllib.loads(file.read_text())["mcp_servers"]["agentmem"]["args"][-1] == "mcp"
    file.write_text(file.read_text().replace("# agentmem:end", "[notice]\nseen = true\n# agentmem:end"))
    cli("disconnect", "codex", "--global")
    assert file.read_text() == '# Mine.\nmodel = "x"\n\n[notice]\nseen = true\n'


def test_the_first_releases_block_is_replaced_and_removed(shop, home, cli):
    block = '[mcp_servers.agentmem]\ncommand = "/old/agentmem"\nargs = ["mcp"]\nenv_vars = ["PYTHONPATH"]\n'
    theirs = '[mcp_servers.docs]\r\ncommand = "docs" # Mine.\r\n'
    ours = f"\n# agentmem:begin\n{block}# agentmem:end\n".replace("\n", "\r\n")
    file = save(home / ".codex/config.toml", theirs + ours)
    cli("connect", "codex", "--global")
    servers = tomllib.loads(file.read_text())["mcp_servers"]
    assert (list(servers), "/old/" in servers["agentmem"]["command"]) == (["docs", "agentmem"], False)
    save(file, theirs + ours)
    cli("disconnect", "codex", "--global")
    assert file.read_bytes() == theirs.encode()


def test_a_server_that_the_user_named_agentmem_is_theirs(shop, home, cli):
    file = save(home / ".codex/config.toml", theirs := '[mcp_servers.agentmem]\ncommand = "mine"\n')
    for command in ("connect", "disconnect"):
        assert (cli(command, "codex", "--global").code, file.read_text()) == (0, theirs)


@pytest.mark.parametrize("text", ["{oops", "[]", '{"projects": []}'])
def test_settings_that_cannot_be_read_change_nothing(shop, home, cli, files, text):
    save(home / ".claude.json", text)
    before, result = files(), cli("connect", "claude-code")
    assert (result.code, files()) == (1, before)
    assert ".claude.json" in result.err


def test_a_tracked_settings_file_is_refused(shop, cli, git):
    git(shop, "add", save(shop / ".gemini/settings.json", "{}"))
    assert "--global" in cli("connect", "gemini").err
    assert git(shop, "diff") == ""


def test_global_hooks_serve_only_projects_that_were_connected(shop, cli, project, memory, monkeypatch):
    cli("connect", "claude-code")
    cli("connect", "claude-code", "--global")
    assert not (shop / ".claude").exists()
    monkeypatch.chdir(other := project("search"))
    assert [find_workspace(folder, registered_only=True) for folder in (shop, other)] == [memory.root, None]
    assert cli("connect", "claude-code", "--json").json["diffs"] == {}
    assert find_workspace(other, registered_only=True) == memory.root
    cli("disconnect", "claude-code")
    assert find_workspace(other, registered_only=True) is None


def test_the_written_command_runs(shop, cli, memory):
    memory.remember("Deploys are frozen on Fridays.", pinned=True)
    cli("connect", "codex")
    command = json.loads((shop / ".codex/hooks.json").read_text())["hooks"]["SessionStart"][0]["hooks"][0]["command"]
    event = json.dumps({"hook_event_name": "SessionStart", "cwd": str(shop)})
    assert "Fridays" in subprocess.run(command, shell=True, input=event, capture_output=True, text=True).stdout


def test_doctor_names_each_fault_and_its_fix(shop, cli, write, spawn):
    save(shop / ".gemini/settings.json", THEIRS.replace("say done", "/gone/agentmem hook gemini --agent scout"))
    write("notes/bad.md", "---\ntitle: a: b\n---\nText.")
    spawn("hook", "codex", stdin="{")
    result = cli("doctor")
    assert result.code == 1
    for said in (
        "notes/bad.md:2",
        "fix: agentmem connect gemini --agent scout",
        "codex: the event on stdin is not JSON",
    ):
        assert said in result.out


def test_doctor_works_without_a_workspace(cli):
    result = cli("doctor")
    assert (result.code, "fix: agentmem init" in result.out, "extras" in result.out) == (1, True, True)


def test_codexs_server_gets_the_variable_that_moves_agentmems_folders(shop, cli):
    cli("connect", "codex")
    server = tomllib.loads((shop / ".codex/config.toml").read_text())["mcp_servers"]["agentmem"]
    assert "AGENTMEM_HOME" in server["env_vars"]


def test_connecting_creates_the_workspace_if_there_is_none(cli, project, home, monkeypatch):
    monkeypatch.chdir(project())
    assert cli("connect", "emacs").code == cli("connect", "claude-code", "--dry-run").code == 2
    assert cli("connect", "claude-code", "-w", home / "typo").code == 1
    assert not (home / "agentmem").exists()
    assert "Created" in cli("connect", "claude-code", "--user", "ravi").err
    status = cli("status", "--json").json
    assert (status["workspace"], status["owner"]) == (str(home / "agentmem"), "ravi")
    assert "Created" not in cli("connect", "codex").err


@pytest.mark.parametrize("client", NAMES)
def test_connecting_globally_after_a_project_keeps_the_server(shop, cli, client):
    cli("connect", client)
    cli("connect", client, "--global")
    [finding] = [finding for finding in cli("doctor", "--json").json if finding["check"] == client]
    assert "MCP" not in finding["message"]
    assert cli("connect", client, "--global", "--json").json["diffs"] == {}


def test_disconnecting_one_project_keeps_the_server_of_another(shop, home, cli, project, monkeypatch):
    cli("connect", "claude-code")
    monkeypatch.chdir(project("billing"))
    cli("connect", "claude-code")
    cli("disconnect", "claude-code")
    assert list(json.loads((home / ".claude.json").read_text())["projects"]) == [str(shop)]


@pytest.mark.parametrize("client", NAMES)
def test_a_fresh_connection_is_not_told_to_reconnect(shop, cli, client):
    assert cli("connect", client).code == 0
    assert cli("status", "--json").json["reconnect"] == {}


def test_a_connection_that_lacks_an_event_is_told_to_reconnect(shop, cli):
    cli("connect", "claude-code")
    file = shop / ".claude/settings.local.json"
    settings = json.loads(file.read_text())
    del settings["hooks"]["PostToolUseFailure"]
    file.write_text(json.dumps(settings))
    guard = ("remember", "No npm.", "--command", "npm", "--guard", "deny")
    for result in (cli("status"), cli("doctor"), cli(*guard)):
        assert "agentmem connect claude-code" in " ".join((result.out + result.err).split())
    cli("connect", "claude-code")
    assert "reconnect" not in cli("status").out
