"""The real server process, through the SDK's own client."""

import asyncio
import json
import os
import subprocess
import sys

import pytest
from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client

from agentmem_cli.mcp.tools import Tools
from agentmem_cli.workspace import kinds

LESSON = "Duplicate webhooks get HTTP 200, never 409."
READING = ["search", "read", "why", "wake", "code", "resume"]
DISTILLING = ["distill_next", "distill_answer"]


def converse(options, *calls):
    """Gives the tools on offer, and each call's text, with "error: " before that of a failure."""

    async def talk():
        command = ["-m", "agentmem_cli", "mcp", *options]
        server = StdioServerParameters(command=sys.executable, args=command, env=dict(os.environ))
        async with stdio_client(server, errlog=sys.__stderr__) as streams, ClientSession(*streams) as session:
            await session.initialize()
            offered = (await session.list_tools()).model_dump(by_alias=True)["tools"]
            results = [(await session.call_tool(*call)).model_dump(by_alias=True) for call in calls]
        return offered, ["error: " * result["isError"] + result["content"][0]["text"] for result in results]

    return asyncio.run(asyncio.wait_for(talk(), 60))


def test_an_agent_records_and_recalls(memory):
    old = memory.remember("Duplicate webhooks get HTTP 409.")
    offered, (saved, found, read, why, logged, snapshot, woken, missing, wrong) = converse(
        [],
        ("remember", {"text": LESSON, "type": "constraint", "supersedes": [old.id]}),
        ("search", {"query": "duplicate webhooks", "kinds": ["atom"]}),
        ("read", {"id": old.id}),
        ("why", {"id": old.id}),
        ("log", {"text": "Replayed payouts", "how": ["replay --since 2h"]}),
        ("snapshot", {"focus": "Replaying.", "next_actions": ["Tell Ravi"]}),
        ("wake", {}),
        ("read", {"id": "../../etc/passwd"}),
        ("search", {"query": "x", "limit": 0}),
    )
    assert [tool["name"] for tool in offered] == [*READING, "remember", "log", "snapshot", *DISTILLING]
    assert [tool["annotations"]["readOnlyHint"] for tool in offered] == [True] * 6 + [False] * 5
    [new] = memory.list(kinds="atom")
    assert (new.type, new.id in saved, new.id in found, old.id in found) == ("constraint", True, True, False)
    assert found.startswith("<agentmem-memory>")
    assert "superseded" in read
    assert f"Replaced by {new.id}" in why
    assert (logged[:9], snapshot[:8]) == ("Logged in", "Saved in")
    assert "Tell Ravi" in woken
    assert "replay --since 2h" in woken
    assert missing.startswith("error: ")
    assert "nothing is called" in missing
    assert wrong.startswith("error: ")


def test_read_only_and_the_access_rule_hold(memory):
    hidden = memory.remember(LESSON)
    memory.as_(agent="scout").remember("Duplicate webhooks come in bursts.")
    offered, (found, read, written) = converse(
        ["--read-only", "--agent", "scout"],
        ("search", {"query": "duplicate webhooks", "history": True}),
        ("read", {"id": hidden.id}),
        ("remember", {"text": "Sneaked in."}),
    )
    assert [tool["name"] for tool in offered] == READING
    assert ("bursts" in found, "409" in found + read) == (True, False)
    assert written.startswith("error: ")
    assert len(memory.list(kinds="atom")) == 2


def test_without_an_agent_the_server_is_the_default_one_and_not_the_person(memory):
    memory.as_(agent="scout").remember(LESSON)
    assert converse([], ("search", {"query": "duplicate webhooks"}))[1] == ["Nothing in memory matches."]


def test_a_long_file_is_read_page_by_page(memory, write):
    write("notes/long.md", "---\ntitle: Long\n---\n" + "".join(f"This is line {n}.\n" for n in range(4, 2000)))
    first = Tools(memory).read("notes/long.md")
    line = int(first.rpartition("goes on at line ")[2].partition("]")[0])
    assert f"This is line {line - 1}.\n[…" in first
    assert f"]\nThis is line {line}.\n" in Tools(memory).read(f"notes/long.md:{line}")


def test_a_wiki_page_comes_with_its_links(memory, write):
    write("wiki/refunds.md", "# Refunds\nSee [[payouts]].")
    write("wiki/payouts.md", "# Payouts\nNightly.")
    assert "Linked from: wiki/refunds.md" in Tools(memory).read("wiki/payouts.md")


@pytest.mark.parametrize("query", ["search", "show", "callers", "callees", "impact", "map"])
def test_the_code_graph_answers(memory, project, query):
    (shop := project()).joinpath("pay.py").write_text("def a():\n    refund()\ndef refund():\n    b()\ndef b(): ...\n")
    memory.code.add(shop)
    expected = {"callers": "pay.py:2", "callees": "pay.py:"}.get(query, "refund")
    assert expected in Tools(memory).code(query, "refund")


HELLO = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}


def send(process, method, **more):
    process.stdin.write(json.dumps({"jsonrpc": "2.0", "method": method, **more}) + "\n")
    process.stdin.flush()


@pytest.mark.parametrize("moment", ["at once", "after a call", "during a call", "without reading the reply"])
def test_the_server_exits_cleanly_whenever_its_client_leaves(memory, moment):
    # Collecting before the last flush closes whatever stream the SDK had wrapped, as can happen by chance.
    script = (
        "import gc; from agentmem_cli.__main__ import main; from agentmem_cli.mcp import server; serve = server.serve\n"
        "server.serve = lambda *arguments: (serve(*arguments), gc.collect()); main()"
    )
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", script, "mcp"], text=True, **pipes) as process:
        if moment != "at once":
            send(process, "initialize", id=1, params=HELLO)
            assert "agentmem" in process.stdout.readline()
            send(process, "notifications/initialized")
            if moment == "without reading the reply":
                process.stdout.close()
                send(process, "ping", id=2)
            send(process, "tools/call", id=3, params={"name": "search", "arguments": {"query": "webhooks"}})
        if moment == "after a call":
            assert "Nothing in memory" in process.stdout.readline()
        process.stdin.close()
        assert "Traceback" not in process.stderr.read()
        assert process.wait(60) == 0


def test_an_agent_distills_through_the_tools(memory, chat):
    memory.import_(chat("monday", LESSON))
    step = memory.distilling.next_step().id
    atom = {"text": LESSON, "type": "constraint", "messages": [1], "quote": LESSON}
    _, (prompt, refused, following) = converse(
        [],
        ("distill_next", {}),
        ("distill_answer", {"step": "another", "answer": {"atoms": []}}),
        ("distill_answer", {"step": step, "answer": json.dumps({"atoms": [atom]})}),  # as some models send an object
    )
    assert LESSON in prompt.partition("</agentmem-memory>")[0]
    assert f'"{step}"' in prompt
    assert refused.startswith("error: ")
    decision = {"memories": [{"action": "add", "from": ["c1"]}]}
    _, (done,) = converse([], ("distill_answer", {"step": following.split('"')[-2], "answer": decision}))
    assert done == "Saved: 1 atom.\nNothing is left to distill."
    assert [atom.summary for atom in memory.list(kinds="atom")] == [LESSON]


def test_search_offers_every_kind_and_refuses_any_other(memory):
    offered, [refused] = converse([], ("search", {"query": "release", "kinds": ["memo"]}))
    [search] = [tool for tool in offered if tool["name"] == "search"]
    assert all(f'"{kind}"' in json.dumps(search) for kind in kinds.NAMES)
    assert "'memo' is not a kind" in refused
