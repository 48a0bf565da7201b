"""What is written back."""

import json

import pytest

from agentmem_cli.proxy import decoding
from tests.proxy.driving import APIS, TOOLS, recorded, said
from tests.proxy.upstream import Answer, compressor

NAMED = {"x-session-id": "monday"}


def step(api, number, command, output):
    """A tool call and its result, as a client sends them back."""
    call_id, arguments, text = f"call_{number}", json.dumps({"command": command}), f"Step {number}."
    if api == "messages":
        use = {"type": "tool_use", "id": call_id, "name": "Bash", "input": {"command": command}}
        result = {"type": "tool_result", "tool_use_id": call_id, "content": output}
        return [{"role": "assistant", "content": [{"type": "text", "text": text}, use]}, user([result])]
    if api == "chat":
        calls = [{"id": call_id, "function": {"name": "Bash", "arguments": arguments}}]
        result = {"role": "tool", "tool_call_id": call_id, "content": output}
        return [{"role": "assistant", "content": text, "tool_calls": calls}, result]
    call = {"type": "function_call", "call_id": call_id, "name": "Bash", "arguments": arguments}
    result = {"type": "function_call_output", "call_id": call_id, "output": output}
    return [{"role": "assistant", "content": text}, call, result]


def user(content):
    return {"role": "user", "content": content}


def request(api, history):
    return {"input" if api == "responses" else "messages": history, "tools": TOOLS}


@pytest.mark.parametrize("headers", [{}, NAMED])
@pytest.mark.parametrize("api", APIS)
def test_a_tool_loop_stores_its_prompt_once(api, headers, wire, memory):
    history = [user("Get the tests passing.")]
    for number in range(1, 9):
        wire.send(api, request(api, history), headers, Answer(f"Step {number}.", "make test"))
        history += step(api, number, "make test", "1 failed")
    wire.send(api, request(api, history), headers, Answer("Done."))

    (messages,) = recorded(memory).values()
    assert [message.role for message in messages] == ["user", *["assistant", "tool"] * 8, "assistant"]
    assert {(m.name, m.target, m.text) for m in messages if m.role == "tool"} == {("run", "make test", "1 failed")}


def test_harness_text_secrets_and_system_prompts_are_not_stored(wire, memory):
    for day in ("Monday", "Tuesday"):
        texts = (f"<system-reminder>It is {day}.</system-reminder>", "Use postgres://u:hunter2@db.invalid/x")
        history = [user([{"type": "text", "text": text} for text in texts]), {"role": "system", "content": "Hidden"}]
        wire.send("messages", request("messages", history) | {"system": "Hidden"}, NAMED, Answer("Fine."))
    assert said(memory) == [["Use postgres://u:[redacted password]@db.invalid/x", "Fine."]]


def test_a_subagent_has_its_own_session_and_no_user(wire, memory):
    headers = {"x-claude-code-session-id": "c1", "x-claude-code-agent-id": "a1"}
    wire.send("messages", request("messages", [user("Always answer in French.")]), headers)
    assert [message.role for message in recorded(memory)["c1-a1"]] == ["assistant", "assistant"]


@pytest.mark.parametrize(
    ("api", "instruction", "headers"),
    [
        ("messages", user("CRITICAL: Respond with TEXT ONLY. Sum it up."), {}),
        ("messages", user("Sum it up."), {"x-claude-code-request-class": "compaction"}),
        ("responses", user("You are performing a CONTEXT CHECKPOINT COMPACTION."), {}),
        ("responses", {"type": "compaction_trigger"}, {}),
    ],
)
def test_a_compaction_request_flushes_and_keeps_the_prefix(api, instruction, headers, wire, memory, rule):
    history = [user("Get the tests passing.")]
    first = wire.send(api, request(api, history), NAMED, Answer("Step 1.", "make test"))
    assert not memory.list(kinds="snapshot")
    history += [*step(api, 1, "make test", "1 failed"), instruction]

    assert wire.send(api, request(api, history), NAMED | headers, Answer("A summary.")).system == first.system

    assert said(memory) == [["Get the tests passing.", "Step 1.", "1 failed"]]
    assert "Get the tests passing." in memory.wake(conversation="monday")


@pytest.mark.parametrize(("tokens", "flushes"), [(7_900, False), (8_100, True)])
def test_a_window_past_four_fifths_flushes(tokens, flushes, wire, memory):
    wire.options["window"] = 10_000
    wire.send("chat", request("chat", [user("Get the tests passing.")]), NAMED, Answer("On it.", tokens=tokens))
    assert bool(memory.list(kinds="snapshot")) == flushes


def test_turns_missed_while_the_workspace_was_broken_are_made_up_for(wire, memory):
    config, history = memory.root / "agentmem.yaml", []
    for number, content in enumerate([config.read_text(), "owner: [", config.read_text()], 1):
        config.write_text(content)
        wire.send("chat", request("chat", history := [*history, user(f"Prompt {number}")]), NAMED)
        history.append({"role": "assistant", "content": f"Reply {number}."})
    assert said(memory) == [[message["content"] for message in history]]


@pytest.mark.parametrize("encoding", ["gzip", "br", "zstd"])
def test_a_stream_that_was_cut_off_gives_its_whole_events(encoding):
    compress = compressor(encoding)
    data = b"".join(compress(b': ping\r\ndata: {"n":\r\ndata: %d}\r\n\r\n' % n, False) for n in range(3))
    data += compress(b'data: {"n": "cut', False)
    assert list(decoding.records(decoding.decompressed(data, encoding))) == [{"n": 0}, {"n": 1}, {"n": 2}]


def test_a_body_that_swells_without_end_is_not_read(monkeypatch):
    monkeypatch.setattr(decoding, "LARGEST_BODY", 1000)
    with pytest.raises(ValueError, match="larger than"):
        decoding.decompressed(compressor("gzip")(bytes(100_000), True), "gzip")


@pytest.mark.parametrize("api", APIS)
def test_a_triggered_memory_follows_its_tool_result_once_and_is_replayed_but_not_stored(api, wire, memory):
    key = "input" if api == "responses" else "messages"
    history = [user("Add a dependency.")]
    wire.send(api, request(api, history), NAMED)
    atom = memory.remember("Use bun here.", commands=["npm install*"], guard="deny")
    memory.remember("If it reports ECONNREFUSED, start the local registry.")
    sent = []
    for number, command in enumerate(["ls", "cd app && npm install x", "npm install y"]):
        history += step(api, number, command, f"fetch failed: {'ECONNREFUSED' if number == 2 else 'later'}")
        sent.append(wire.send(api, request(api, history), NAMED).body[key])
    first, second, third = (json.dumps(messages[-1]) for messages in sent)
    assert ("Use bun" in first, "Use bun" in second, "Use bun" in third) == (False, True, False)
    assert ("local registry" in second, "local registry" in third) == (False, True)
    memory.retire(atom.id)
    later = wire.send(api, request(api, [*history, user("Thanks.")]), NAMED).body[key]
    assert later[:-1] == sent[-1] and later[: len(sent[1])] == sent[1]
    assert "Use bun" not in str(recorded(memory))
