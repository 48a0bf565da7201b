"""What goes upstream."""

import json
import os
import time

import pytest
from mitmproxy.net import encoding as codecs

from agentmem_cli import Memory
from agentmem_cli.proxy import conversations, reader
from agentmem_cli.proxy.settings import Settings
from agentmem_cli.workspace import user
from tests.proxy.driving import TOOLS, recorded, said
from tests.proxy.upstream import Answer

NAMED = {"x-session-id": "monday"}
CLAUDE = {"x-claude-code-session-id": "c1"}
THINKING = {"type": "thinking", "thinking": "", "signature": "signed-1"}


def chat(*texts, **more):
    roles = ("user", "assistant")
    return {"messages": [{"role": roles[at % 2], "content": text} for at, text in enumerate(texts)], **more}


def test_every_other_byte_of_a_request_is_kept(wire, rule):
    before = (
        '{ "future" : {"n": 1.10, "big": 1e999, "system": "decoy"},\n "tools": [{"type": "web_search_20250305"}],\r\n'
        ' "system": [ {"type": "text", "text": "Caf\\u00e9 部署 \\ud83d ]", "cache_control": {"type": "ephemeral"}} '
    ).encode()
    history = [{"role": "user", "content": "Hi"}, {"role": "system", "content": []}]
    wire.send("messages", before + b'], "thinking": {}, "messages": %b}' % json.dumps(history).encode(), NAMED)
    history += [{"role": "assistant", "content": [THINKING]}, {"role": "user", "content": "More"}]
    after = b'], "messages": %b }\n' % json.dumps(history).encode()

    sent = wire.send("messages", before + after, NAMED).raw

    assert sent.startswith(before + b",")
    assert sent.endswith(after)
    block = json.loads(sent[len(before) + 1 : -len(after)])
    assert block.keys() == {"type", "text"}
    assert rule in block["text"]


SYSTEM, USER = {"role": "system", "content": "Be brief."}, {"role": "user", "content": "Hi"}
DEVELOPER = {"role": "developer", "content": [{"type": "input_text", "text": "Be brief."}]}
MARK = "<loadout>"


@pytest.mark.parametrize(
    ("api", "body", "changed"),
    [
        ("messages", {"messages": [USER]}, {"system": MARK}),
        ("messages", {"messages": [USER], "system": None}, {"system": MARK}),
        ("messages", {"messages": [USER], "system": "Be brief."}, {"system": f"Be brief.\n\n{MARK}"}),
        ("messages", {"messages": [USER], "system": []}, {"system": [{"type": "text", "text": MARK}]}),
        ("messages", {"messages": [USER], "system": 5}, {}),
        ("chat", {"messages": [USER]}, {"messages": [{"role": "system", "content": MARK}, USER]}),
        ("chat", {"messages": [SYSTEM, USER]}, {"messages": [SYSTEM | {"content": f"Be brief.\n\n{MARK}"}, USER]}),
        ("responses", {"input": "Hi"}, {"instructions": MARK}),
        ("responses", {"input": [DEVELOPER, USER]}, {"instructions": MARK}),
        (
            "responses",
            {"input": [DEVELOPER, USER], "store": False},
            {
                "input": [
                    DEVELOPER,
                    {"type": "message", "role": "developer", "content": [{"type": "input_text", "text": MARK}]},
                    USER,
                ]
            },
        ),
    ],
)
def test_the_loadout_ends_the_system_prompt(api, body, changed, wire, memory, rule):
    loadout = json.dumps(memory.loadout(guide=reader.NO_TOOLS_GUIDE).text)[1:-1]
    assert json.loads(wire.send(api, body).raw.decode().replace(loadout, MARK)) == body | changed


@pytest.mark.parametrize("encoding", ["gzip", "deflate", "br", "zstd"])
def test_a_compressed_request_is_equipped_and_a_damaged_one_passes(encoding, wire, rule):
    sent = wire.send("chat", codecs.encode(json.dumps(chat("Hi")).encode(), encoding), {"content-encoding": encoding})
    assert rule in sent.system
    assert "content-encoding" not in sent.headers
    damaged = wire.send("chat", b"damaged", {"content-encoding": encoding})
    assert (damaged.raw, damaged.headers["content-encoding"]) == (b"damaged", encoding)


def test_agent_project_and_task_come_from_the_path_a_header_or_the_options(wire, memory):
    for agent in ("scout", "builder", "tester"):
        memory.as_(agent=agent).remember(f"Only {agent} knows this.", pinned=True)
    header, default = {"X-Agentmem-Agent": "builder"}, {"agent": "tester"}
    path = "/agent/Scout/project/git.example.com%2Fshop%2Fpay/task/fix%20it/conversation/one/v1/messages?beta=true"

    sent = [
        wire.send(path, chat("Hi"), header, chosen=default),
        wire.send("messages", chat("Hi"), header, chosen=default),
        wire.send("messages", chat("Hi"), chosen=default),
    ]

    for request, agent in zip(sent, ("scout", "builder", "tester"), strict=True):
        assert request.system.count("knows this") == request.system.count(f"Only {agent}") == 1
    assert sent[0].path == "/v1/messages?beta=true"
    fields = next(asset.fields for asset in memory.list(kinds="session") if asset.fields["session"] == "one")
    assert (fields["agent"], fields["project"], fields["task"]) == ("scout", "git.example.com/shop/pay", "fix it")


def test_a_coding_agent_gets_the_project_that_it_works_in(wire, memory, project):
    folders = {name: project(name) for name in ("payments", "search")}
    for name, folder in folders.items():
        Memory.open(cwd=folder).remember(f"This is about {name}.", pinned=True)
    claude = chat("Hi", system=f"# Environment\n - Primary working directory: {folders['payments']}\n")
    codex = {"input": [{"role": "user", "content": f"<environment_context><cwd>{folders['search']}</cwd>"}, USER]}
    for api, body, name in (("messages", claude, "payments"), ("responses", codex, "search")):
        system = wire.send(api, body).system
        assert system.count("This is about") == system.count(f"about {name}") == 1


def test_chats_that_open_alike_keep_their_own_loadouts(wire, memory, rule):
    first = wire.send("chat", chat("Hi"), answer=Answer("Hello.")).system
    memory.retire(memory.list(kinds="atom")[0].id)
    memory.remember("Payouts run at noon.", pinned=True)
    second = wire.send("chat", chat("Hi"), answer=Answer("Good day.")).system

    assert rule in first
    assert rule not in second
    assert wire.send("chat", chat("Hi", "Hello.", "One")).system == first
    assert wire.send("chat", chat("Hi", "Good day.", "Two")).system == second
    assert said(memory) == [["Hi", "Good day.", "Two", "Reply 4."], ["Hi", "Hello.", "One", "Reply 3."]]


def test_chats_that_shared_a_loadout_both_keep_it(wire, memory, rule):
    first = [wire.send("chat", chat("Hi"), answer=Answer(reply)).system for reply in ("Hello.", "Good day.")]
    wire.send("chat", chat("Hi", "Good day.", "Two"))
    memory.remember("Payouts run at noon.", pinned=True)
    assert "Payouts" in wire.send("chat", chat("Hi"), answer=Answer("Welcome.")).system
    assert [wire.send("chat", chat("Hi", reply, "More")).system for reply in ("Hello.", "Good day.")] == first


def test_examples_before_a_prompt_are_neither_a_conversation_nor_the_users_words(wire, memory, rule):
    wire.send("chat", chat("2+2", "4", "3+3"))
    memory.remember("Payouts run at noon.", pinned=True)
    assert "Payouts" in wire.send("chat", chat("2+2", "4", "5+5")).system
    assert "Payouts" not in wire.send("chat", chat("2+2", "4", "3+3", "Reply 1.", "Why?")).system
    assert said(memory) == [["3+3", "Reply 1.", "Why?", "Reply 3."], ["5+5", "Reply 2."]]


def test_a_chain_of_response_ids_is_one_conversation(wire, memory, rule):
    first = wire.send("responses", {"input": "yes"})
    memory.remember("Payouts run at noon.", pinned=True)
    assert wire.send("responses", {"input": "yes", "previous_response_id": "resp_1"}).system == first.system
    assert said(memory) == [["yes", "Reply 1.", "yes", "Reply 2."]]


def test_signed_thinking_keeps_the_prefix_that_it_was_signed_behind(wire, memory, rule):
    history = chat("Hi", [THINKING, {"type": "text", "text": "Reply 1."}], "More")
    assert wire.send("messages", history, {"x-session-id": "began-elsewhere"}).body == history

    first = wire.send("/task/t/v1/messages", chat("Hi", thinking={}), NAMED)
    memory.remember("Payouts run at noon.", pinned=True)
    history["messages"][1]["content"][0] = THINKING | {"signature": "signed-2"}
    assert wire.send("/task/t/v1/messages", history, {"x-session-id": "fork"}).system == first.system != ""


@pytest.mark.parametrize(
    ("body", "headers"),
    [
        (chat("Name it", tools=TOOLS), CLAUDE | {"x-claude-code-request-class": "auxiliary"}),
        (chat("Name it", tools=[]), CLAUDE),
        (chat("Name it"), {"x-opencode-session-id": "c1"}),
        (chat("Name it", tools=TOOLS), {"thread-id": "c1", "x-codex-turn-metadata": '{"request_kind": "prewarm"}'}),
        (chat("Generate a short title for this conversation: hi"), {}),
        (chat("Name it"), {"x-agentmem-memory": "off"}),
    ],
)
def test_a_side_request_gets_nothing_and_leaves_nothing(body, headers, wire, memory, rule):
    assert wire.send("messages", body, headers).body == body
    assert rule in wire.send("messages", chat("Work", tools=TOOLS), CLAUDE).system
    assert wire.send("messages", body, headers).body == body
    assert said(memory) == [["Work", "Reply 2."]]


def test_a_side_request_that_repeats_the_conversation_keeps_its_prefix(wire, memory, rule):
    first = wire.send("messages", chat("Work", tools=TOOLS), CLAUDE)
    aside = chat("Work", "Reply 1.", "[SUGGESTION MODE: guess the next prompt]", tools=TOOLS)
    assert wire.send("messages", aside, CLAUDE).system == first.system
    assert said(memory) == [["Work", "Reply 1."]]


def test_what_hooks_serve_is_neither_equipped_nor_recorded(wire, memory, rule):
    memory.live.serve("c1")
    for headers in (CLAUDE, CLAUDE | {"x-claude-code-agent-id": "a1"}):
        assert wire.send("messages", chat("Hi", tools=TOOLS), headers).body == chat("Hi", tools=TOOLS)
    assert not recorded(memory)


def test_a_conversation_that_began_without_its_loadout_stays_without(wire, memory, rule, caplog):
    config = memory.root / "agentmem.yaml"
    whole = config.read_bytes()
    config.write_text("owner: [")
    for headers in ({}, NAMED):
        assert wire.send("chat", chat("Hi"), headers, Answer("Hello.")).body == chat("Hi")
    assert "agentmem.yaml" in caplog.text
    config.write_bytes(whole)
    for headers in ({}, NAMED):
        assert wire.send("chat", chat("Hi", "Hello.", "More"), headers).body == chat("Hi", "Hello.", "More")
    assert rule in wire.send("chat", chat("Hi")).system


def test_a_slow_loadout_does_not_hold_the_client(wire, rule, monkeypatch, caplog):
    monkeypatch.setattr(reader, "LOADOUT_WAIT", 0)
    assert wire.send("chat", chat("Hi")).body == chat("Hi")
    assert "agentmem index" in caplog.text


def test_a_workspace_that_was_not_registered_is_left_alone(wire, memory, rule, caplog):
    (user.state_folder() / "registry.json").unlink()
    assert wire.send("chat", chat("Hi")).body == chat("Hi")
    assert "is not registered" in caplog.text
    assert not recorded(memory)


def test_recall_is_for_clients_without_tools_and_is_replayed(wire, memory):
    atom = memory.remember("The staging database listens on port 6543.")
    question = "Which port does the staging database listen on?"
    memory.equip("default", budget=60)  # too small for the atom
    assert wire.send("chat", chat(question), {"x-session-id": "off"}).body["messages"][-1]["content"] == question
    wire.options["recall"] = True
    assert wire.send("chat", chat(question, tools=TOOLS)).body["messages"][-1]["content"] == question

    first = wire.send("chat", chat(question), NAMED).body["messages"]
    assert first[-1]["content"].startswith(f"{question}\n\n<agentmem-memory>")
    assert "6543" in first[-1]["content"]
    memory.retire(atom.id)
    later = wire.send("chat", chat(question, "Reply 3.", "Best sourdough recipe?"), NAMED).body["messages"]
    assert later[:-2] == first
    assert later[-1]["content"] == "Best sourdough recipe?"
    assert "6543" not in str(recorded(memory))


def test_recall_is_the_same_whether_a_prompt_comes_as_a_block_or_as_a_string(wire, memory):
    memory.remember("The staging database listens on port 6543.")
    memory.equip("default", budget=60)
    wire.options["recall"], question = True, "Which port does the staging database listen on?"
    marked = [{"type": "text", "text": question, "cache_control": {"type": "ephemeral"}}]
    (block,) = wire.send("messages", chat(marked)).body["messages"][0]["content"]
    assert "6543" in block["text"]
    assert wire.send("messages", chat(question, "Reply 1.", "Thanks.")).body["messages"][0]["content"] == block["text"]


def test_a_client_that_is_run_keeps_its_own_server_unless_that_is_the_proxy(monkeypatch):
    monkeypatch.setenv("ANTHROPIC_BASE_URL", "http://127.0.0.1:8096/agent/scout")
    monkeypatch.setenv("OPENAI_BASE_URL", "http://localhost:11434/v1")
    settings = Settings.read().with_clients_upstreams()
    assert (settings.anthropic_upstream, settings.openai_upstream.origin) == (None, "http://localhost:11434")


def test_purged_text_leaves_the_frozen_copies(wire, memory, rule, cli):
    before = wire.send("chat", chat("Hi"), NAMED).system
    assert cli("forget", memory.list(kinds="atom")[0].id, "--purge", "--yes").code == 0
    after = wire.send("chat", chat("Hi"), NAMED).system
    assert rule in before
    assert rule not in after
    assert after.endswith("</agentmem-memory>")
    assert not [file for file in conversations.folder().rglob("*.json") if rule in file.read_text()]


def test_only_copies_that_are_long_unused_expire(wire, rule):
    for session in ("used", "unused"):
        wire.send("chat", chat("Hi"), {"x-session-id": session})
    for file in conversations.folder().glob("conversations/*"):
        os.utime(file, (0, time.time() - 91 * 86400))
    wire.send("chat", chat("Hi"), {"x-session-id": "used"})
    conversations.ConversationStore().drop_expired()
    assert [json.loads(file.read_text())["session"] for file in conversations.folder().glob("conversations/*")] == [
        "used"
    ]
