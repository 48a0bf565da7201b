from datetime import date, timedelta

import pytest

from agentmem_cli import Memory

RELEASED = """---
kind: session
session: old-1
---
# Conversation old-1

## m1 · user · 2026-02-02T10:00:00

<system_instruction>
Work here.
</system_instruction>
Speed up the export.

## m2 · tool · name: edit · 2026-02-02T10:05:00

```input
/Users/asha/shop/src/export.py
```

## m3 · tool · name: run · 2026-02-02T10:30:00

```input
git commit -am Faster
```
```output
[fast-export 0bc3d58] Faster
```
"""


def listed(cli, *options):
    return [session["session"] for session in cli("list", "--json", *options).json]


def test_a_session_of_the_first_release_gets_its_details_with_no_import(memory, write, cli):
    file = write("memory/sessions/2026/02/02-old-1.md", RELEASED)
    [session] = cli("list", "--branch", "fast-export", "--file", "src/export.py", "--json").json
    assert (session["title"], session["messages"]) == ("Speed up the export.", 3)
    assert "2026-02-02 10:00 to 10:30" in cli("show", "old-1", "--outline").out
    assert file.read_text() == RELEASED


@pytest.mark.parametrize(
    ("turns", "title"),
    [
        (["hi", "Hello.", "yes please", "On it.", "Fix the refunds.\nThey fail."], "Fix the refunds."),
        (["brainstorm:\n- cache the fees"], "brainstorm: cache the fees"),
        (["Implement the following plan:\n\n# Cache the fee table\nFirst, measure."], "Cache the fee table"),
        (["hello"], "hello"),
    ],
)
def test_the_title_is_the_first_real_request(memory, chat, turns, title):
    memory.import_(chat("talk", *turns))
    assert memory.show("talk").title == title


def test_branch_and_file_narrow_a_list_and_a_search(memory, shop, talk, cli):
    first = talk("one", "Fix the refunds.", "refunds").edit(f"{shop}/src/refunds.py")
    second = talk("two", "Describe the refunds.", time="2026-02-02T11:00:00", folder=shop / "docs")
    memory.import_(first.file, second.edit(f"{shop}/docs/README.md").file)
    memory.import_(first.user("Merge it.", gitBranch="release").file)
    assert listed(cli, "--kind", "session") == ["two", "one"]
    assert listed(cli, "--branch", "refunds") == listed(cli, "--branch", "release") == ["one"]
    for path in ("src/refunds.py", "./src", "refunds.py", shop / "src/refunds.py"):
        assert listed(cli, "--file", path) == ["one"]
    assert listed(cli, "--file", "docs/README.md") == ["two"]
    assert (
        listed(cli, "--file", "README.md") == listed(cli, "--file", "funds.py") == listed(cli, "--branch", "re") == []
    )
    assert {hit["session"] for hit in cli("search", "refunds", "--branch", "main", "--json").json} == {"two"}
    assert {hit["session"] for hit in cli("search", "refunds", "--file", "src", "--json").json} == {"one"}
    assert Memory.open(agent="scout").list(branch="refunds") == []


def test_a_question_about_a_day_or_a_branch_finds_that_work(memory, talk):
    tuesday = date.today() - timedelta((date.today().weekday() - 2) % 7 + 1)
    chatty = talk("chatty", "Fix the refunds.", "fix/refunds", f"{tuesday}T09:00:00")
    for number in range(45):
        chatty.user(f"Now try the refund queue number {number}.")
    other = talk("other", "Cache the fee table.", "fees", f"{tuesday}T15:00:00")
    earlier = talk("earlier", "What are you doing on that branch?", "fees", f"{tuesday - timedelta(9)}T09:00:00")
    memory.import_(chatty.file, other.file, earlier.file)

    def found(question):
        return {hit.session for hit in memory.search(question)}

    assert found("What was I doing on that branch last Tuesday?") == {"chatty", "other"}
    assert found("What was I doing on the fees branch last Tuesday?") == {"other"}
    assert found("what did we do on fix/refunds") == {"chatty"}


def test_hits_stand_under_their_title_and_leave_room_for_a_rule(memory, chat, cli):
    for name in ("one", "two", "three"):
        memory.import_(chat(name, f"Look at case {name}.", *(f"webhook retries, take {n}" for n in range(30))))
    rule = memory.remember(
        "The gateway stops its retries after three days, so answer any webhook that we know with 200."
    )
    hits = cli("search", "webhook retries", "--json").json
    assert (len(hits), rule.id in [hit["id"] for hit in hits]) == (10, True)
    assert [hit["score"] for hit in hits] == sorted((hit["score"] for hit in hits), reverse=True)
    printed = cli("search", "webhook retries").out
    assert [printed.count(f"Look at case {name}.  session-") for name in ("one", "two", "three")] == [1, 1, 1]


def test_a_conversation_is_read_by_the_start_of_its_id_but_never_forgotten_by_it(memory, chat, cli):
    memory.import_(*(chat(name, f"This is {name}.") for name in ("056d2eda-60", "056d2eda-60-agent", "056d9999")))
    for reference in ("056d2", "056d2eda-60", "056d2:9"):
        assert cli("show", reference, "--json").json["session"] == "056d2eda-60"
    assert "could be any of 056d2eda-60, " in cli("show", "056d").err
    assert (cli("show", "056").code, cli("forget", "056d9", "--yes").code) == (1, 1)
    assert cli("--agent", "scout", "show", "056d").err.count("nothing is called") == 1
