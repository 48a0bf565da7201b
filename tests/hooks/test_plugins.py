"""What is particular to the events that our plugins for OpenClaw and Hermes send."""

from agentmem_cli.capture import sessions
from agentmem_cli.workspace import background
from tests.hooks.agents import Hermes, OpenClaw


def test_a_guard_denies_where_nobody_would_be_asked(memory, answer):
    memory.remember("Installs are reviewed.", commands=["npm *"], guard="ask")
    agent = Hermes(answer, memory.root, None)
    outcome = agent.calls(agent.shell_call("npm update") | {"can_ask": False})
    assert outcome.decision == "deny" and "cannot ask" in outcome.reason


def test_a_prompt_that_was_replaced_no_longer_counts(memory, answer):
    agent = OpenClaw(answer, memory.root, None)
    reply = agent.transcript.user("One.").assistant("Ready.").last
    agent.transcript.user("Never deploy on a Friday.").assistant("Noted.")
    agent.stops()
    agent.transcript.last = reply
    agent.transcript.user("Two.")
    agent.stops()
    turns = sessions.parse(memory.list(kinds="session")[0].text)
    assert [turn.message.text for turn in turns if turn.message.is_own_words] == ["One.", "Two."]


def test_the_end_flushes_a_conversation_that_has_no_file(memory, answer, cli, monkeypatch):
    agent = Hermes(answer, memory.root, None)
    agent.transcript.story()
    agent.stops()
    monkeypatch.setattr(background, "start", lambda actor, *command: cli(*command))
    agent.send("SessionEnd")
    assert "Get the refund tests passing." in memory.list(kinds="snapshot")[0].text
