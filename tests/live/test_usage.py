"""The record of what was given, and what is learned from it."""

import json
import time
from pathlib import Path

import pytest

from agentmem_cli.recall import usage_history, usage_log

RULE = "Use bun to install packages in this repository, never npm."
DAY = 24 * 3600


def note(write, name, text, **fields):
    head = "".join(f"{key}: {value}\n" for key, value in {"date": "2020-01-05", "evidence": "said", **fields}.items())
    write(f"memory/atoms/{name}.md", f"---\nid: atom-{name}\n{head}---\n{text}\n")


def stored_record(memory):
    return "".join(file.read_text() for file in Path(usage_log.path_for(memory.root)).parent.iterdir())


def test_usage_says_what_each_conversation_was_given_why_and_at_what_cost(memory, cli):
    early = memory.remember("Deploys are frozen on Fridays.", pinned=True)
    texts = [memory.live.wake("one"), memory.live.wake("two"), memory.live.wake("two", listener="two/helper")]
    late = memory.remember("Duplicate webhooks get HTTP 200.")
    texts.append(memory.live.recall("What do duplicate webhooks get?", "two"))
    never = memory.remember("The fee table is partitioned.")

    usage = cli("usage", "--json").json
    assert usage["conversations"] == 2
    assert usage["tokens"] == pytest.approx(len("".join(texts)) / 3.5, abs=4)
    assert [(found["id"], found["given"], bool(found["last_given"])) for found in usage["memories"]] == [
        (early.id, 3, True),
        (late.id, 1, True),
        (never.id, 0, False),
    ]
    given = cli("usage", "tw", "--json").json["given"]
    assert [(found["moment"], found["subagent"], found["memories"]) for found in given] == [
        ("start", None, [{"id": early.id, "why": "pinned"}]),
        ("start", "helper", [{"id": early.id, "why": "pinned"}]),
        ("prompt", None, [{"id": late.id, "why": "matches the prompt"}]),
    ]
    assert "fee table" in cli("usage").out.partition("Never given")[2]
    assert "matches the prompt" in cli("usage", "two").out
    assert cli("usage", "three").code == 1


def test_a_repeat_is_shown_with_a_fix_that_runs(memory, write, cli):
    note(write, "bun", RULE)
    memory.live.recall("No! Use bun to install packages, never npm. Then go on.", "one")
    [repeat] = cli("usage", "--json").json["repeats"]
    assert [(found["conversation"], found["was_given"]) for found in repeat["occasions"]] == [("one", False)]
    assert [fix["name"] for fix in repeat["fixes"]] == ["pin", "approve", "trigger", "guard"]
    for fix in repeat["fixes"][:2]:
        assert fix["command"] in cli("usage").out
        assert cli(*fix["command"].split()[1:]).code == 0

    memory.live.wake("two")
    memory.live.recall(RULE, "two")
    [repeat] = memory.usage().repeats
    assert (repeat.cause, [fix.name for fix in repeat.fixes]) == ("the agent had it", ["trigger", "guard"])


@pytest.mark.parametrize(
    "prompt",
    [
        "Do we use bun to install packages in this repository?",
        "Install the left-pad package.",
        "From now on use pnpm to install packages in this repository, never npm.",
        f"<system_instruction>\n{RULE}\n</system_instruction>\nFix the footer.",
    ],
)
def test_a_question_a_task_a_reversal_or_a_wrappers_words_are_no_repeat(memory, prompt):
    memory.remember(RULE)
    memory.live.recall(prompt, "one")
    assert memory.usage().repeats == []


def test_a_rule_that_an_agent_passes_to_its_subagent_is_no_repeat(memory):
    memory.remember(RULE)
    memory.live.recall(RULE, "one/helper")
    assert memory.usage().repeats == []


def test_a_repeat_that_distilling_found_is_shown_too(memory, write, chat):
    memory.import_(
        chat("monday", "We only use bun.", "Noted."), chat("friday", "Again, bun!", "Yes.", date="2026-02-06")
    )
    first, again = (session.path for session in reversed(memory.list(kinds="session")))
    note(write, "bun", RULE, sources=f"[{first}#m1, {again}#m1]")
    note(write, "found", "The lock file is binary.", sources=f"[{first}#m2, {again}#m2]")
    [repeat] = memory.usage().repeats
    assert (repeat.asset.id, repeat.occasions) == ("atom-bun", [("friday", "2026-02-06", None)])


def test_usage_shows_nobody_what_they_may_not_see(memory):
    secret = memory.remember("The vault code is in the drawer.")
    memory.live.wake("one")
    for other in (memory.as_(user="ravi"), memory.as_(agent="scout")):
        shown = other.usage().to_json()
        assert (shown["conversations"], secret.id in json.dumps(shown)) == (0, False)


@pytest.mark.parametrize("verb", ["forget", "purge"])
def test_the_record_holds_no_words_and_forgetting_clears_it(memory, chat, git, verb):
    gone, kept = memory.remember(RULE), memory.remember("Deploys are frozen on Fridays.")
    memory.import_(chat("monday", "Hello there.", "Hi."))
    for name in ("monday", "tuesday"):
        memory.live.wake(name)
        memory.live.recall(RULE, name)
    memory.wake()
    assert "packages" not in stored_record(memory) and git(memory.root, "status", "--porcelain") == ""

    getattr(memory, verb)(gone.id)
    getattr(memory, verb)(memory.list(kinds="session")[0].id)
    assert [name in stored_record(memory) for name in (gone.id, "monday", kept.id)] == [False, False, True]
    memory.clear_usage()
    assert stored_record(memory) == ""


def test_the_record_is_bounded_and_outlives_a_damaged_line(memory, monkeypatch):
    monkeypatch.setattr(usage_log, "LARGEST_FILE", 2000)
    path = usage_log.path_for(memory.root)
    for number in range(200):
        usage_log.record(path, usage_log.PROMPT, {"atom-a": "why"}, conversation=str(number), user="asha")
    assert len(stored_record(memory)) < 4500
    with open(path, "ab") as stream:
        stream.write(b'[]\n\xff\n{"time": 1')
    assert usage_history.entries(memory.root)[-1].conversation == "199"


def test_a_note_that_keeps_being_confirmed_rises(memory, write):
    note(write, "bun", RULE, type="fact")
    note(write, "other", "Deploys are frozen on Fridays.", type="constraint", importance=4)
    assert memory.wake().index("Fridays") < memory.wake().index("Use bun")
    for name in ("one", "two"):
        memory.live.recall(RULE, name)
    assert memory.wake().index("Use bun") < memory.wake().index("Fridays")


@pytest.mark.parametrize(("starts", "days_apart", "is_idle"), [(21, 5, True), (21, 1, False), (3, 60, False)])
def test_a_note_that_is_idle_for_months_leaves_the_start_text_until_it_matters(
    memory, write, monkeypatch, starts, days_apart, is_idle
):
    note(write, "idle", "The kraken exporter runs at midnight.")
    note(write, "pinned", "Deploys are frozen on Fridays.", pinned=True)
    memory.remember(RULE)
    with monkeypatch.context() as patched:
        now = time.time()
        for number in range(starts):
            patched.setattr(
                usage_log, "time", type("Clock", (), {"time": lambda n=number: now - (200 - n * days_apart) * DAY})
            )
            memory.live.wake(f"old-{number}")
    text = memory.live.wake("new")
    assert ["kraken" in text, "Fridays" in text, "Use bun" in text] == [not is_idle, True, True]
    assert "kraken" in text + memory.live.recall("When does the kraken exporter run?", "new")
    assert "kraken" in memory.wake()
