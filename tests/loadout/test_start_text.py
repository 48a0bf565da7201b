import random
import re

import pytest

from agentmem_cli.workspace.text import count_tokens

PROJECT = "git.example.com/shop/pay"
DISTILLED = {"evidence": "they said so", "sources": "[memory/sessions/a.md#m1]"}


@pytest.fixture
def atom(write):
    def add(name, text=None, folder="memory/atoms", **fields):
        head = "".join(f"{key}: {value}\n" for key, value in {"date": "2026-01-05", **fields}.items())
        write(f"{folder}/{name}.md", f"---\nid: atom-{name}\n{head}---\n{text or f'The rule called {name} holds.'}\n")

    return add


def given(text):
    return re.findall(r"\[atom-(\w+)[\],]", text)


def left_out(text):
    found = re.search(r"(\d+) more facts? did not fit", text)
    return int(found[1]) if found else 0


@pytest.mark.parametrize("distilled", [False, True])
def test_a_project_with_too_many_atoms_starts_with_those_that_fit_and_counts_the_rest(memory, atom, distilled):
    for number in range(300):
        atom(number, f"The service svc{number} must always retry its uploads {number} times.", project=PROJECT)
    atom("elsewhere", project="git.example.com/shop/blog")
    if distilled:
        memory.distill()
    text = memory.as_(project=PROJECT).wake()
    assert len(given(text)) > 50
    assert len(given(text)) + left_out(text) == 300


def test_atoms_come_in_order_of_importance(memory, atom, write):
    write("teams/shop/team.yaml", "members: [asha]\n")
    twice = DISTILLED | {"sources": "[memory/sessions/a.md#m1, memory/sessions/b.md#m1]"}
    atom("pinned", pinned=True, importance=1, **DISTILLED)
    atom("merged", folder="teams/shop/memory/atoms", importance=3, type="constraint", **DISTILLED)
    atom("approved", status="draft", importance=2, **DISTILLED)
    atom("written", importance=1)
    atom("rated", importance=4, **DISTILLED)
    atom("repeated", importance="very", **twice)
    atom("constraint", type="constraint", **DISTILLED)
    atom("newer", date="2026-02-01", **DISTILLED)
    atom("older", **DISTILLED)
    atom("minor", importance=2, type="constraint", **twice)
    memory.approve("atom-approved")
    expected = "merged approved written pinned rated repeated constraint newer older minor"
    assert given(memory.wake()) == expected.split()


def test_a_change_by_hand_shows_without_a_distill_and_a_persons_own_text_still_comes(memory, atom):
    for name in ("kept", "changed", "deleted"):
        atom(name)
        atom(f"{name}here", project=PROJECT)
    memory.distill()
    [scenario] = [found for found in memory.list(kinds="scenario") if found.project]
    for path, words in (("MEMORY.md", "I like small pull requests."), (scenario.path, "Payments is our oldest code.")):
        with (memory.root / path).open("a") as file:
            file.write(f"\n{words}\n")
    for suffix, fields in (("", {}), ("here", {"project": PROJECT})):
        atom(f"changed{suffix}", f"Now it is different{suffix}.", **fields)
        (memory.root / f"memory/atoms/deleted{suffix}.md").unlink()
    text = memory.as_(project=PROJECT).wake()
    assert sorted(given(text)) == ["changed", "changedhere", "kept", "kepthere"]
    assert "called changed" not in text
    assert "small pull requests" in text
    assert "our oldest code" in text


def test_nothing_comes_twice(memory, atom, write):
    rule = "Deploys wait for the smoke test."
    write("MEMORY.md", f"- {rule}\n")
    write("memory/context-snapshot.md", f"## Decisions\n- The user: {rule}\n- Use blue boxes.\n")
    memory.log("Deployed.", lessons=rule)
    atom("one", rule)
    atom("two", "Keep a > b.", pinned=True)
    atom("three", "Keep a > b.")
    atom("four", "Keep a < b.")
    write("memory/atoms/empty.md", "")
    text = memory.wake()
    assert (text.count(rule), given(text), left_out(text)) == (1, ["two", "four"], 0)
    assert "blue boxes" in text


def test_outside_a_project_an_atom_says_where_it_holds(memory, atom):
    atom("local", project=PROJECT)
    assert f"only in {PROJECT}" in memory.wake()
    assert "only in" not in memory.as_(project=PROJECT).wake()


def test_an_agent_that_is_equipped_with_a_scenario_gets_the_atoms_in_it(memory, atom):
    atom("local", project=PROJECT)
    memory.distill()
    assert given(memory.equip("bot", "kind:scenario").text) == ["local"]


def test_atoms_and_skills_do_not_crowd_each_other_out(memory, atom, write):
    for number in range(150):
        atom(number)
        write(f"memory/procedures/p{number}.md", f"# Rotate the key of service {number}\n")
    text = memory.wake()
    assert len(given(text)) > 60
    assert text.count("Rotate the key") > 10


@pytest.mark.parametrize("seed", range(4))
def test_more_memory_never_gives_less(memory, atom, seed):
    """After each new atom, those that matter more are all still there, and room is only left when all are."""
    rng = random.Random(seed)
    budget = rng.randrange(300, 700)
    rank, before = {}, []
    for number in range(40):
        rating, words = rng.randint(1, 5), rng.choice([3, 8, 20, 40, 600])
        rank[f"n{number:02}"] = (rating, number)
        atom(f"n{number:02}", f"Rule {number}:" + " word" * words, importance=rating)
        text = memory.loadout(budget=budget).text
        now = given(text)
        assert {name for name in before if rank[name] > (rating, number)} <= set(now)
        assert len(set(now)) + left_out(text) == number + 1
        assert count_tokens(text) <= budget
        if left_out(text):
            assert count_tokens(text) > budget - 110  # the longest line, and the room for the closing one
        before = now


@pytest.mark.parametrize("path", ["MEMORY.md", "memory/scenarios/deploys.md", "memory/context-snapshot.md"])
@pytest.mark.parametrize("fence", ["```", "~~~~"])
def test_code_comes_as_it_was_written(memory, write, path, fence):
    script = f"{fence}sh\n# first drain\n# then stop\nmake stop\n{fence}"
    write(path, f"## Deploys\n{script}\n\nA comment opens with `<!--` in HTML.\n\nThe last word.\n<!-- hidden -->\n")
    text = memory.wake()
    assert script in text
    assert "`<!--` in HTML.\n\nThe last word." in text
    assert "hidden" not in text
