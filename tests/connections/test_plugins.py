"""Connecting OpenClaw and Hermes, whose settings are the user's own, and have comments."""

import json
import random

import json5
import pytest
import yaml

from agentmem_cli import Memory
from agentmem_cli.clients.commented import value_at
from agentmem_cli.clients.hermes.config import ConfigFile as HermesFile
from agentmem_cli.clients.openclaw.config import ConfigFile as OpenClawFile
from agentmem_cli.clients.settings import Commands
from agentmem_cli.workspace.registry import find_workspace

OURS = Commands(["/a b/agentmem", "hook"], ["/a b/é: #1", "mcp", "--agent", "no"])
YAML = [
    "# Only a comment\n",
    "model: m1  # mine",
    "---\nplugins:   # mine\n    enabled:\n    # first\n    - notes  # why\n\n    disabled: []\n# the end\n",
    "plugins:\n  enabled:\n    - notes\nmcp_servers:\n  docs:\n    command: |\n      a\n\n      b\n\nversion: 1.10\n",
    "plugins: {enabled: [notes, 'a, b']}  # mine\nmcp_servers: {\n  docs: {}  # mine\n}\n",
]
JSON5 = [
    '{"gateway": {"port": 1}}',
    "// Mine\n{\n\tgateway: {url: 'http://a/*b', /* } */ port: 0x10,},\n}\n",
    '{\n  plugins: { // mine\n    "allow": [\n      "notes" // why\n    ],\n    entries: {notes: {}}\n  }\n}',
    "{plugins: {allow: ['notes',], entries: {/* none */}}}",
]


def findings(cli, client):
    all_found = json.loads(cli("doctor", "--json").out)
    return [(found["status"], found["fix"]) for found in all_found if found["check"] == client]


def assert_hermes_loads_ours(text):
    settings = yaml.safe_load(text)
    assert settings["plugins"]["enabled"].count("agentmem") == 1
    server = settings["mcp_servers"]["agentmem"]
    assert [server["command"], *server["args"]] == OURS.mcp


def assert_openclaw_loads_ours(text):
    plugins = json5.loads(text)["plugins"]
    assert value_at(plugins, "entries", "agentmem", "hooks", "allowConversationAccess") is True
    assert plugins.get("allow") in (None, [], ["agentmem", "notes"])


@pytest.mark.parametrize("text", ["", *YAML, *JSON5])
def test_an_edit_is_undone_to_the_letter_without_a_backup(home, text):
    is_json5 = text in JSON5
    file = OpenClawFile() if is_json5 else HermesFile(home)
    edited = file.edit(text, OURS)
    (assert_openclaw_loads_ours if is_json5 else assert_hermes_loads_ours)(edited)
    assert file.edit(edited, OURS) == edited
    assert file.edit(edited, Commands()) == text


def test_settings_in_any_layout_keep_their_values(home):
    chance = random.Random(7)
    for _ in range(60):
        plugins = {"enabled": chance.choice([None, [], ["notes"]]), "allow": chance.choice([None, [], ["notes"]])}
        plugins["entries"] = chance.choice([None, {}, {"agentmem": {"enabled": False, "note": "- x\n"}}, {"a": 1}])
        servers = chance.choice([None, {}, {"agentmem": {"command": "old", "args": ["a", "b"], "timeout": 5}}])
        pairs = [("plugins", chance.choice([None, {}, plugins, plugins])), ("mcp_servers", servers), ("a", "b: #\n")]
        chance.shuffle(pairs)
        layout = {"default_flow_style": chance.choice([True, False, None]), "indent": chance.choice([2, 4])}
        as_yaml = yaml.safe_dump(dict(pairs), sort_keys=False, **layout)
        as_json = json.dumps(dict(pairs), indent=chance.choice([None, 2, "\t"]))
        for file, text, check in (
            (HermesFile(home), as_yaml, assert_hermes_loads_ours),
            (OpenClawFile(), as_json, assert_openclaw_loads_ours),
        ):
            check(edited := file.edit(text, OURS))
            left = file.parse(file.edit(edited, Commands()))
            assert left["a"] == "b: #\n"
            assert not file.has_entries(file.edit(edited, Commands()))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("plugins:\n\tenabled: []", "line 2"),
        ("- a list", "not a mapping"),
        ("plugins: {enabled: all}", "`plugins.enabled` is not a list"),
        ("a: &theirs {enabled: [notes]}\nplugins:\n  <<: *theirs\n", "without changing yours"),
    ],
)
def test_settings_that_cannot_be_edited_are_left_alone(memory, home, cli, text, cause):
    (home / ".hermes").mkdir()
    (file := home / ".hermes/config.yaml").write_text(text)
    result = cli("connect", "hermes")
    assert result.code == 1 and cause in " ".join(result.err.split())
    assert (list(file.parent.iterdir()), file.read_text()) == ([file], text)


def test_hermes_is_connected_once_for_all_and_keeps_what_was_added_since(memory, home, project, monkeypatch, cli):
    monkeypatch.setenv("HERMES_HOME", str(home / "profile"))
    monkeypatch.chdir(shop := project())
    assert cli("connect", "hermes").code == 0
    assert find_workspace(shop, registered_only=True) == memory.root
    monkeypatch.chdir(project("billing"))
    assert findings(cli, "hermes") == [("warning", "agentmem connect hermes")]
    assert cli("connect", "hermes", "--json").json["diffs"] == {}

    file, theirs = home / "profile/config.yaml", "  disabled: [agentmem]  # for now\n"
    file.write_text(file.read_text().replace("plugins:\n", f"plugins:\n{theirs}"))
    assert findings(cli, "hermes") == [("warning", "hermes plugins enable agentmem")]
    cli("disconnect", "hermes")
    assert (list(file.parent.iterdir()), file.read_text()) == ([file], f"plugins:\n{theirs}")


def test_openclaws_own_workspace_is_adopted_wherever_connect_is_run(home, project, monkeypatch, cli):
    monkeypatch.chdir(shop := project())
    assert "set OpenClaw up first" in " ".join(cli("connect", "openclaw").err.split())
    (home / ".openclaw").mkdir()
    (file := home / ".openclaw/openclaw.json").write_text("{agents: {defaults: {workspace: '~/claw'}}} // Mine")
    (folder := home / "claw").mkdir()
    (folder / "MEMORY.md").write_text("I like tea.")

    assert cli("connect", "openclaw", "--json").json["workspace"] == str(folder)
    assert (folder / "MEMORY.md").read_text() == "I like tea."
    assert (find_workspace(folder, registered_only=True), find_workspace(shop)) == (folder, None)
    manifest = json.loads((home / ".openclaw/extensions/agentmem/openclaw.plugin.json").read_text())
    assert manifest["mcpServers"]["agentmem"]["args"][-2:] == ["--workspace", str(folder)]
    assert findings(cli, "openclaw") == [("ok", "")]

    file.write_text(file.read_text().replace('Access": true', 'Access": false'))
    [(status, fix)] = findings(cli, "openclaw")
    assert status == "warning" and "allowConversationAccess true" in fix
    file.write_text("{oops")
    assert findings(cli, "openclaw") == [("error", "mend it by hand")]


def test_openclaw_can_share_a_workspace_that_is_named(memory, home, cli):
    Memory.init(home / ".openclaw/workspace", "asha")
    assert cli("connect", "openclaw", "-w", memory.root).code == 0
    plugin = (home / ".openclaw/extensions/agentmem/index.js").read_text()
    assert f'"hook", "openclaw", "--workspace", "{memory.root}"]' in plugin


def test_nothing_is_given_that_they_load_by_themselves(memory, home, project):
    facts = {name: f"The host of {name.lower()} is {name[::-1]}." for name in ("SOUL", "AGENTS", "CLAUDE", "USER")}
    shop = project()
    for file in (shop / "SOUL.md", shop / "AGENTS.md", shop / "CLAUDE.md", home / ".hermes/memories/USER.md"):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(facts[file.stem])
        memory.remember(facts[file.stem])
    (shop / "src").mkdir()

    def given(client, folder):
        text = memory.at(folder).live.loadout(client=client).text
        return {name for name, fact in facts.items() if fact in text}

    assert given("openclaw", shop) == {"CLAUDE", "USER"}
    assert given("hermes", shop) == {"SOUL", "CLAUDE"}
    assert given("hermes", shop / "src") == {"SOUL", "AGENTS", "CLAUDE"}
