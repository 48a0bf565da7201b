"""Monday's lesson reaches Tuesday's agent."""

import json

import pytest

QUESTION = "webhook restart duplicate payouts"
LESSONS = ("30 days", "HTTP 200", "scripts/reconcile_settlements.py --window 7d")
OPENING = ["After the webhook worker restart we sent duplicate payouts. Why?", "It had lost its processed event IDs."]
AS_A_LIST = [
    "Closing the incident. Lessons:\n- Keep processed event IDs for 30 days.\n"
    "- Answer duplicates with HTTP 200, never 409.\n"
    "- Run `scripts/reconcile_settlements.py --window 7d` after the fix."
]
IN_TURNS = [
    *("From now on we keep processed event IDs for 30 days.", "Understood."),
    *("And always answer duplicates with HTTP 200, never 409.", "Changed."),
    "After a fix like this, always run `scripts/reconcile_settlements.py --window 7d`.",
]


@pytest.mark.parametrize("closing", [AS_A_LIST, IN_TURNS], ids=["as a list", "in turns"])
def test_the_story(memory, cli, chat, closing):
    cli("--agent", "patcher", "import", chat("monday", *OPENING, *closing))
    cli("distill")
    atoms = [hit for hit in cli("search", QUESTION, "--json").json if hit["kind"] == "atom"]
    assert [sum(lesson in atom["text"] for atom in atoms) for lesson in LESSONS] == [1, 1, 1]
    assert "memory/sessions/2026/02/02-monday" in cli("why", atoms[0]["id"]).out
    for other in (("--agent", "reviewer"), ("--agent", "default"), ("--user", "ravi")):
        assert cli(*other, "search", QUESTION, "--json").json == []
    cli("equip", "reviewer", *(atom["id"] for atom in atoms))
    assert all(lesson in cli("equip", "reviewer").out for lesson in LESSONS)
    assert cli("search", QUESTION, "--json", "--agent", "reviewer").json


def test_the_demo_plays_it_and_leaves_nothing_behind(spawn, home):
    result = spawn("demo")
    tuesday, _, loadout = result.out.partition("# Tuesday")[2].partition("# Asha equips")
    assert result.code == 0
    assert all(lesson in tuesday.partition("agentmem why")[0] and lesson in loadout for lesson in LESSONS)
    assert (tuesday.count("Nothing found."), list(home.iterdir())) == (2, [])


def test_a_batch_gives_a_line_per_query(memory, spawn, chat):
    memory.import_(chat("Monday", {"id": "a:1", "content": "The cache is warm"}))
    found, missed = map(json.loads, spawn("search", "--batch", "-", stdin='"cache"\n\n"zebra"\n').out.splitlines())
    assert missed == []
    assert list(found[0])[:11] == [
        "id",
        "kind",
        "path",
        "line",
        "end_line",
        "text",
        "score",
        "status",
        "date",
        "owner",
        "visibility",
    ]
    assert (found[0]["session"], found[0]["message"]) == ("Monday", "a:1")
