import json
import sys

import pytest

from agentmem_cli.clients.messages import Conversation, Message
from agentmem_cli.distill import llm
from agentmem_cli.errors import AgentmemError

SAID = "ids stay 30 days, then run `scripts/purge.py --all`"
ATOM = "Event IDs stay for 30 days."


def answer(*texts, messages=(1,)):
    return json.dumps({"atoms": [{"text": text, "type": "fact", "messages": messages} for text in texts]})


@pytest.fixture
def command(monkeypatch, tmp_path):
    monkeypatch.setattr(llm, "FIRST_WAIT", 0)

    def command(code):
        (script := tmp_path / "model.py").write_text(f"import os, sys, time\nprompt = sys.stdin.read()\n{code}")
        monkeypatch.setenv("AGENTMEM_LLM_COMMAND", f'"{sys.executable}" "{script}"')

    return command


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
def test_a_busy_server_is_retried_and_gets_only_its_own_key(model, monkeypatch, tell, provider):
    monkeypatch.setenv("AGENTMEM_LLM_PROVIDER", provider)
    for name in ("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"):
        monkeypatch.setenv(name, "someone-elses")
    model.replies = [429, f"Here you are:\n```json\n{answer(ATOM)}\n```"]
    report = tell(SAID)

    assert [(atom.text.strip(), atom.evidence) for atom in report.atoms] == [(ATOM, SAID)]
    assert (report.usage.calls, report.usage.input_tokens, report.usage.output_tokens) == (3, 140, 18)
    headers = model.requests[0][0]
    assert "someone-elses" not in str(headers)
    assert headers["x-agentmem-memory"] == "off"


@pytest.mark.parametrize(
    "reply",
    [
        answer("Event IDs stay for 3 days."),
        answer("Then run `scripts/purge.py --force`."),
        answer("IDs stay, then run scripts/wipe.py."),
        answer("IDs stay for 30 days, then run make deploy."),
        answer("The team adores sourdough bread."),
        answer(ATOM, messages=[7]),
        '{"atoms": [3, {"text": 4, "messages": 1}]}',
    ],
)
def test_what_the_source_does_not_bear_out_is_rejected(model, tell, reply):
    model.replies = [reply]
    report = tell(SAID)
    assert report.rejected
    assert report.atoms + report.drafts == []


@pytest.mark.parametrize("fault", ["You've hit your limit", answer(ATOM)[:-9], "", 401, 500, None])
def test_a_failure_writes_nothing_and_leaves_the_input_pending(memory, model, chat, cli, atoms, fault):
    memory.import_(chat("monday", SAID))
    model.replies = [fault]
    result = cli("distill")
    assert (result.code, atoms()) == (1, [])
    assert "the model failed" in result.err

    model.replies = [answer(ATOM)]
    assert (cli("distill").code, atoms()) == (0, [ATOM])


@pytest.mark.parametrize(
    ("refusal", "then"),
    [
        ("Unsupported value: 'temperature'", {"max_tokens", "response_format"}),
        ("Use 'max_completion_tokens' instead", {"max_completion_tokens", "temperature", "response_format"}),
        ("response_format is not supported", {"max_tokens", "temperature"}),
        ("bad request", {"max_tokens", "response_format"}),
    ],
)
def test_only_the_parameter_that_a_server_refuses_is_given_up(model, tell, refusal, then):
    model.replies = [(400, refusal), answer(ATOM)]
    assert len(tell(SAID).atoms) == 1
    assert model.requests[1][1].keys() - {"model", "messages"} == then


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (("cut off", answer(ATOM)[:30]), "cut off by the output limit"),
        (answer(ATOM)[:-9], "cut off by the output limit"),
        (("cut off", ""), "on thinking"),
        ("<think>Let me see, the ids", "on thinking"),
    ],
)
def test_an_unfinished_answer_is_named_and_not_asked_for_again(model, monkeypatch, tell, provider, reply, cause):
    monkeypatch.setenv("AGENTMEM_LLM_PROVIDER", provider)
    model.replies = [reply]
    report = tell(SAID)
    assert (cause in report.problems[0], report.usage.calls, report.pending) == (True, 1, 1)


def test_a_dry_run_estimates_the_tokens_and_calls_nothing(memory, model, chat, cli):
    memory.import_(chat("monday", SAID))
    assert "Would send about" in cli("distill", "--dry-run").err
    assert (memory.distill(dry_run=True).estimated_tokens > 500, model.requests) == (True, [])


def test_the_daily_cap_holds_across_runs(memory, model, chat, cli, monkeypatch):
    memory.import_(chat("monday", SAID))
    memory.distill()
    monkeypatch.setenv("AGENTMEM_LLM_DAILY_TOKENS", str(79 + 400))
    memory.import_(chat("tuesday", SAID))
    result = cli("distill")
    assert (result.code, "today's cap" in result.err, len(model.requests)) == (0, True, 1)


def test_after_a_failure_background_runs_wait_and_doctor_says_why(memory, model, chat, cli):
    memory.import_(chat("monday", SAID))
    model.replies = [(401, "not logged in")]
    memory.distill_in_background()
    memory.distill_in_background()
    assert len(model.requests) == 1
    assert "not logged in" in cli("doctor").out

    model.replies = [answer(ATOM)]
    assert len(memory.distill().atoms) == 1
    assert "not logged in" not in cli("doctor").out


def test_in_the_background_a_conversation_waits_until_it_has_ended(memory, model):
    memory.capture(Conversation("c1", "claude-code", messages=[Message("user", SAID)]))
    memory.distill_in_background()
    assert model.requests == []
    memory.live.end("c1")
    memory.distill_in_background()
    assert len(model.requests) == 1


def test_a_conversation_from_the_api_does_not_wait_for_an_end_that_never_comes(memory, model):
    memory.layers.add_messages("c1", [Message("user", SAID)], client="api")
    memory.distill_in_background()
    assert len(model.requests) == 1


def test_a_run_that_is_interrupted_keeps_its_finished_rounds_and_goes_on_from_there(memory, model, chat, atoms):
    memory.as_(project="a").import_(chat("a", SAID))
    memory.as_(project="b").import_(chat("b", SAID, date="2026-02-03"))
    model.replies = [answer(ATOM)]

    def interrupt(done, total):
        if done:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        memory.distill(progress=interrupt)
    assert atoms() == [ATOM]
    assert memory.distill().sources == 1


def test_sessions_share_a_call_unless_their_projects_differ(memory, model, chat):
    memory.import_(chat("a", SAID), chat("b", SAID))
    memory.as_(project="shop").import_(chat("c", SAID))
    assert memory.distill().usage.calls == 2


def test_calls_are_capped_and_the_next_run_goes_on_from_there(memory, model, chat, monkeypatch):
    monkeypatch.setenv("AGENTMEM_LLM_MAX_CALLS", "2")
    monkeypatch.setenv("AGENTMEM_LLM_BATCH_TOKENS", "100")
    memory.import_(chat("long", *({"role": "user", "content": f"message {number}: {SAID}"} for number in range(16))))
    first = memory.distill()
    assert (first.usage.calls, first.pending) == (1, 1)  # it kept one back, for consolidating
    assert [memory.distill().pending for _ in range(5)][-1] == 0
    prompts = "\n".join(body["messages"][1]["content"] for _, body in model.requests)
    asked = [line for line in prompts.split("\n") if "message " in line and "(earlier)" not in line]
    assert len(asked) == 16


def test_a_command_reads_the_prompt_with_our_hooks_off(command, tell, atoms):
    """It knows only the first release's form of answer, and gives that to every prompt."""
    command(f"assert '30 days' in prompt and os.environ['AGENTMEM_HOOKS'] == 'off'\nprint({answer(ATOM)!r})")
    tell(SAID)
    assert atoms() == [ATOM]


@pytest.mark.parametrize(
    "code", ["print('You have hit your limit')", f"print({answer(ATOM)!r}); sys.exit(3)", "time.sleep(60)"]
)
def test_a_command_that_fails_or_hangs_leaves_the_input_pending(command, monkeypatch, tell, code):
    command(code)
    monkeypatch.setenv("AGENTMEM_LLM_TIMEOUT", "1")
    report = tell(SAID)
    assert (report.atoms, report.pending, len(report.problems)) == ([], 1, 1)


def test_there_is_no_default_address_and_a_workspace_cannot_name_one(memory, write, monkeypatch):
    write("agentmem.yaml", "format: 1\nowner: asha\nllm: {command: 'false'}\n")
    assert llm.configured() is None
    with pytest.raises(AgentmemError, match="no model is set up"):
        memory.distill(extractor="llm")
    monkeypatch.setenv("AGENTMEM_LLM_MODEL", "m")
    with pytest.raises(AgentmemError, match=r"set llm\.url"):
        memory.distill()
    assert memory.distill(extractor="builtin").extractor == "builtin"
