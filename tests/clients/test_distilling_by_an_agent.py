"""A real agent distills by itself, and its own conversation keeps none of what it read or answered."""

import json
import re
import shutil
import sysconfig

import pytest

from tests.clients.model import Reply

pytestmark = pytest.mark.clients

RULE = "Never deploy the payout service on a Friday."
ATOMS = {"atoms": [{"text": RULE, "type": "constraint", "messages": [1], "quote": RULE}]}
DECISIONS = {"memories": [{"action": "add", "from": ["c1"], "text": RULE}]}


def through_tools(step=None, answer=None):
    if step is None:
        return Reply(tool="mcp__agentmem__distill_next")
    return Reply(tool="mcp__agentmem__distill_answer", input={"step": step, "answer": answer})


def through_commands(step=None, answer=None):
    options = "--next" if step is None else f"--answer {step} <<'END'\n{json.dumps(answer)}\nEND"
    agentmem = shutil.which("agentmem", path=sysconfig.get_path("scripts"))
    return Reply(tool="Bash", input={"command": f"{agentmem} distill {options}"})


def step_in(request):
    return re.findall(r"Hand your answer to [^.]*?\b([0-9a-f]{8})\b", request.text)[-1]


@pytest.mark.parametrize("ask", [through_tools, through_commands])
def test_claude_distills_and_stores_none_of_it(claude, memory, project, chat, cli, model, monkeypatch, ask):
    memory.import_(chat("monday", RULE))
    monkeypatch.chdir(shop := project())
    assert cli("connect", "claude-code").code == 0
    script = [
        lambda _: ask(),
        lambda request: ask(step_in(request), ATOMS),
        lambda request: ask(step_in(request), DECISIONS),
        lambda _: Reply("One memory was saved."),
    ]
    model.reply_to = lambda request: script.pop(0)(request) if request.is_turn else Reply("OK.")
    claude(shop, "Distill.", env={"AGENTMEM_BACKGROUND": "off"})

    assert [atom.summary for atom in memory.list(kinds="atom", all_projects=True)] == [RULE]
    [own] = [one for one in memory.list(kinds="session", all_projects=True) if "One memory was saved." in one.text]
    assert "Friday" not in own.text
