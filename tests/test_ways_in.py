"""The command, the library, the hook, MCP, the proxy and the API give one answer to one question."""

import json
import re

import pytest

from agentmem_cli.workspace import registry
from tests.hub.conftest import Api, serve, tokens  # noqa: F401
from tests.mcp_server.test_server import converse
from tests.proxy.conftest import Wire

QUESTION = "How does verify_token treat expired sessions?"
STALE = "stale: verify_token in auth.py has changed"
ATOMS = {
    "current": ("", "Expired sessions are what verify_token must treat first."),
    "stale": (
        "date: 2020-01-01\nproject: git.example.com/shop/payments\n",
        "verify_token will treat expired sessions as guests.",
    ),
    "superseded": ("status: superseded\n", "verify_token would treat expired sessions as errors."),
    "draft": ("status: draft\n", "verify_token may treat expired sessions as bots."),
    "expired": ("expires: 2020-01-01\n", "verify_token can treat expired sessions as admins."),
    "others": ("agent: builder\n", "verify_token should treat expired sessions as robots."),
}
TEAM_ATOMS = {
    "shared": ("visibility: team\n", "The team lets verify_token treat expired sessions as strangers."),
    "restricted": ("visibility: restricted\nacl: [user:mia]\n", "verify_token does treat expired sessions as spies."),
}


@pytest.fixture
def shop(memory, write, project, git, monkeypatch):
    """A project in which `verify_token` changed in 2021: after the stale atom was written, and before the others."""
    folder = project()
    for year in (2019, 2021):
        for variable in ("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"):
            monkeypatch.setenv(variable, f"{year}-06-01T12:00:00Z")
        (folder / "auth.py").write_text(f"def verify_token(token):\n    return {year}\n")
        git(folder, "add", ".")
        git(folder, "commit", "-m", f"As of {year}")
    monkeypatch.delenv("GIT_AUTHOR_DATE")
    monkeypatch.delenv("GIT_COMMITTER_DATE")
    registry.register(memory.root, "git.example.com/shop/payments")
    memory.code.add(folder)
    write("notes/other.md", "\n\n".join(f"# Topic {n}\nThe invoice job number {n} runs nightly." for n in range(40)))
    write("teams/shop/team.yaml", "members: [asha, ravi, mia]\n")
    write("agents/scout.md", "---\nequip: ['team:*', 'kind:code']\n---\n")
    for name, (fields, text) in ATOMS.items():
        agent = "" if "agent" in fields else "agent: scout\n"
        write(f"memory/atoms/{name}.md", f"---\nid: atom-{name}\n{agent}{fields}---\n{text}\n")
    for name, (fields, text) in TEAM_ATOMS.items():
        write(f"teams/shop/memory/atoms/{name}.md", f"---\nid: atom-{name}\nowner: ravi\n{fields}---\n{text}\n")
    monkeypatch.chdir(folder)
    return folder


def in_text(text):
    """Each atom that a text gives, and whether the line that names it says that it is stale."""
    return {name: STALE in rest for name, rest in re.findall(r"(atom-[a-z]+)(.*)", text)}


def in_json(items):
    return {item["id"]: STALE in item.get("notes", ()) for item in items}


def ask_hook(spawn, folder, name, session, **more):
    event = {"hook_event_name": name, "session_id": session, "cwd": str(folder), **more}
    reply = spawn("hook", "claude-code", "--agent", "scout", stdin=json.dumps(event)).json
    return reply["hookSpecificOutput"]["additionalContext"]


def test_every_way_in_agrees_on_access_status_and_labels(memory, shop, cli, spawn, serve):  # noqa: F811
    question = {"model": "m", "messages": [{"role": "user", "content": QUESTION}]}
    wire, scout = Wire(), {"x-agentmem-agent": "scout"}
    sent = wire.send("chat", question | {"tools": [{"type": "function", "function": {"name": "sh"}}]}, scout)
    token = re.search(r"token=(\w+)", json.dumps(sent.body))[1]
    library = memory.as_(agent="scout").search(QUESTION, kinds="atom")
    read_file = {"tool_name": "Read", "tool_input": {"file_path": "auth.py"}}
    answers = {
        "command": in_json(cli("--agent", "scout", "search", QUESTION, "--kind", "atom", "--json").json),
        "library": in_json(hit.to_json() for hit in library),
        "prompt hook": in_text(ask_hook(spawn, shop, "UserPromptSubmit", "one", prompt=QUESTION)),
        "file hook": in_text(ask_hook(spawn, shop, "PostToolUse", "two", **read_file)),
        "MCP": in_text(converse(["--agent", "scout"], ("search", {"query": QUESTION}))[1][0]),
        "proxy": in_text(wire.send(f"/agentmem/search?token={token}&q={QUESTION.replace(' ', '+')}").text),
        "API": in_json(Api(*serve(memory))("atomic/search", query=QUESTION, limit=10, agent_id="scout")["items"]),
    }
    expected = {"atom-current": False, "atom-stale": True, "atom-shared": False}
    assert answers == dict.fromkeys(answers, expected)


def test_the_start_text_warns_of_a_stale_memory_and_a_prompt_does_not_repeat_it(memory, shop):
    live = memory.as_(agent="scout").live
    assert in_text(live.wake("one"))["atom-stale"]
    assert live.recall(QUESTION, "one") == ""


def test_a_memory_that_goes_stale_after_the_start_comes_once_more_with_its_warning(memory, shop):
    live = memory.as_(agent="scout").live
    live.note_given("one", "- verify_token will treat expired sessions as guests. [atom-stale]")
    assert in_text(live.recall(QUESTION, "one"))["atom-stale"]
    assert "atom-stale" not in live.recall(QUESTION, "one")
