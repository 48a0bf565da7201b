"""What every client gets from its hooks. `agents.py` describes the events of each."""

import pytest

from agentmem_cli import clients
from agentmem_cli.workspace import registry
from tests.hooks.agents import AGENTS, Outcome
from tests.hooks.process import in_a_process

PROJECT = "git.example.com/shop/payments"
BUN = "Use bun here, never the other one."


@pytest.fixture(params=AGENTS)
def agent(request, memory, project, answer, tmp_path):
    registry.register(memory.root, PROJECT)
    return AGENTS[request.param](answer, project(), tmp_path / "talk-1.jsonl")


def test_every_client_is_described():
    assert set(clients.NAMES) == {agent.client for agent in AGENTS.values()}


def test_each_variable_of_a_client_marks_its_agents_shell(monkeypatch):
    assert not clients.is_agent_shell()
    for client in clients.every():
        for variable in filter(None, (client.conversation_variable, *client.shell_variables)):
            with monkeypatch.context() as shell:
                shell.setenv(variable, "1")
                assert clients.is_agent_shell(), variable


def test_a_conversation_from_its_start_to_after_a_compaction(agent, memory):
    memory.remember("Deploys are frozen on Fridays.", pinned=True)
    assert agent.starts().count("Fridays") == 1
    assert memory.live.served_by_hooks("talk-1")

    memory.remember("Duplicate refunds get HTTP 202.")
    question = "What do duplicate refunds get?"
    assert agent.is_asked(question).count("HTTP 202") == 1
    assert agent.is_asked(question) == ""

    agent.transcript.story()
    assert agent.stops() == agent.stops() == {}
    [session] = memory.list(kinds="session")
    assert session.project == PROJECT
    for said in ("Get the refund tests passing.", "QUEUE=test make refunds", "All four pass."):
        assert session.text.count(said) == 1

    woken = agent.compacts()
    assert "Get the refund tests passing." in woken.partition("Where you were")[2]
    assert woken.partition("Where you were")[0].count("Fridays") == (0 if agent.keeps_start_text else 1)
    assert (woken + agent.is_asked(question)).count("HTTP 202") == 1
    assert agent.is_asked("Are deploys frozen on Fridays?") == agent.runs("ls").text == ""


def test_triggers_guards_and_failures(agent, memory):
    memory.remember("Load dumps in one transaction.", commands=["psql"])
    memory.remember(BUN, commands=["npm install*"], guard="deny")
    memory.remember("Installs are reviewed.", commands=["npm *"], guard="ask")
    memory.remember("The schema is generated.", paths=["gen/**"], guard="deny")
    memory.remember("If it says the lock file needs updating, regenerate it with the pinned toolchain.", type="lesson")

    assert agent.runs('git commit -m "npm install"') == agent.edits("app.py") == Outcome()
    triggered = agent.runs("cd . && psql shop")
    assert (triggered.text.count("one transaction"), triggered.decision) == (1, "")
    assert agent.runs("psql shop") == Outcome()

    for _ in range(2):
        stopped = agent.runs("npm install x")
        assert stopped.decision == "deny" and BUN in stopped.reason
    asked = agent.runs("npm update")
    assert asked.decision == ("ask" if agent.can_ask else "deny") and "Installs are reviewed." in asked.reason
    assert ("cannot ask" in asked.reason) != agent.can_ask
    assert agent.edits("gen/a.py").decision == "deny"

    error = "error: the lock file needs updating, build failed"
    assert agent.runs("./check", "error: the build failed with no space left", failed=True).text == ""
    assert agent.runs("cat old.log | tail", error).text == ""
    assert "pinned toolchain" in agent.runs("./check", error, failed=True).text
    assert agent.runs("./check", error, failed=True).text == ""

    def quickly(client, event):
        printed, was_quick = in_a_process(client, event)
        assert was_quick and printed.strip() in ("", "{}")
        return {}

    agent.hook = quickly  # a call that concerns no memory loads nothing slow
    agent.runs('make test | tail; git commit -m "npm install"')
