import pytest

from agentmem_cli.errors import DeniedError

FACT = "The shared relay is Postfix."
THIRTY, NINETY = (f"The webhook worker keeps processed event IDs for {days} days." for days in (30, 90))


def current(memory):
    return sorted(atom.id for atom in memory.list(kinds="atom", all_projects=True))


def conflicts(memory):
    return [{item.id, *(other.id for other in item.others)} for item in memory.inbox.items() if item.kind == "conflict"]


@pytest.mark.parametrize("again", [FACT, "the shared  relay is `Postfix`", "Shared relay is postfix!"])
@pytest.mark.parametrize("agent", ["", "default"])
def test_a_known_fact_adds_no_atom_and_no_commit(memory, git, again, agent):
    atom = memory.remember(FACT)
    head = git(memory.root, "rev-parse", "HEAD")
    assert memory.as_(agent=agent).remember(again) == atom
    assert git(memory.root, "rev-parse", "HEAD") == head


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Run grep with -f.", "Run grep with -F."),
        ("Lint before you build.", "Build before you lint."),
        ("Use 1.5", "Use 15"),
    ],
)
def test_a_fact_that_differs_a_little_is_another_fact(memory, one, other):
    assert memory.remember(one).id != memory.remember(other).id


def test_a_known_fact_gains_what_is_said_with_it(memory):
    old = memory.remember("Mail goes out through Exim.")
    first = memory.as_(project="shop").remember(FACT, tags="mail", type="decision")
    atom = memory.as_(project="").remember(FACT, tags="ops", pinned=True, supersedes=old.id)
    assert (atom.id, atom.tags, atom.type, atom.pinned, atom.project) == (
        first.id,
        ["mail", "ops"],
        "decision",
        True,
        "",
    )
    assert current(memory) == [atom.id]


def test_a_person_who_says_a_draft_vouches_for_it(memory, write):
    write("memory/atoms/relay.md", f"---\nid: relay\nstatus: draft\nevidence: the relay\n---\n{FACT}")
    atom = memory.remember(FACT)
    assert (atom.id, atom.status, atom.fields["approved"]) == ("relay", "active", "asha")


def test_an_agent_that_repeats_a_rule_does_not_change_it(memory):
    rule = memory.remember(FACT)
    memory.as_(agent="default").remember(FACT, expires="2020-01-01")
    assert memory.show(rule.id) == rule


def test_a_fact_is_new_where_the_known_one_is_not_given(memory):
    atoms = [memory.as_(project=project).remember(FACT) for project in ("shop", "blog")]
    atoms.append(memory.as_(agent="scout", project="shop").remember(FACT))
    memory.retire(atoms[1].id)
    atoms.append(memory.as_(project="blog").remember(FACT))
    assert len({atom.id for atom in atoms}) == 4


@pytest.mark.parametrize(("action", "left"), [("approve", [1]), ("keep", [0, 1]), ("reject", [0])])
def test_a_contradiction_that_remember_warns_of_waits_in_the_inbox(memory, cli, action, left):
    ids = [memory.remember(THIRTY).id]
    result = cli("remember", NINETY)
    ids.append(result.out.strip())
    assert f"It may contradict {ids[0]}" in result.err
    assert conflicts(memory) == [set(ids)]
    memory.inbox.settle(ids[1], action)
    assert (conflicts(memory), current(memory)) == ([], sorted(ids[number] for number in left))


@pytest.mark.parametrize(("action", "left"), [("approve", [1]), ("keep", [0, 1]), ("reject", [0])])
@pytest.mark.parametrize("goes_on", [False, True])
def test_two_successors_of_one_atom_wait_in_the_inbox(memory, action, left, goes_on):
    old = memory.remember("Releases are cut by hand.")
    first = memory.remember("A bot tags each merge.", supersedes=old.id)
    if goes_on:
        first = memory.remember("Tags are made nightly.", supersedes=first.id)
    assert conflicts(memory) == []
    ids = [first.id, memory.remember("We ship from the trunk.", supersedes=old.id).id]
    assert conflicts(memory) == [set(ids)]
    memory.inbox.settle(ids[1], action)
    assert (conflicts(memory), current(memory)) == ([], sorted(ids[number] for number in left))


def replace_in_source(agent, reference, old, new):
    source = agent.source(reference)
    agent.replace_source(reference, source, source.replace(old, new, 1))


WAYS = {
    "retire": lambda agent, atom, own: agent.retire(atom),
    "reword": lambda agent, atom, own: agent.edit(atom, "Anything goes."),
    "unpin": lambda agent, atom, own: agent.edit(atom, fields={"pinned": None, "guard": None}),
    "expire": lambda agent, atom, own: agent.edit(atom, fields={"expires": "2020-01-01"}),
    "rewrite": lambda agent, atom, own: replace_in_source(agent, atom, "Postfix", "Exim"),
    "supersede": lambda agent, atom, own: agent.remember("Anything goes.", supersedes=atom),
    "supersede later": lambda agent, atom, own: agent.edit(own, fields={"supersedes": [atom]}),
    "take its id": lambda agent, atom, own: replace_in_source(agent, own, own, atom),
    "confirm": lambda agent, atom, own: agent.code.confirm(atom),
    "update over the API": lambda agent, atom, own: agent.layers.update_atom(atom, "Anything goes."),
    "delete over the API": lambda agent, atom, own: agent.layers.forget_atoms([atom]),
    "clear over the API": lambda agent, atom, own: agent.layers.clear(),
}


@pytest.mark.parametrize(
    "protection", [{"pinned": True}, {"guard": "deny", "when": {"commands": ["exim"]}}], ids=["pinned", "guard"]
)
def test_an_agent_cannot_change_or_displace_what_a_person_pinned(memory, protection):
    agent = memory.as_(agent="default")
    atom = memory.edit(memory.remember(FACT).id, fields=protection)
    own = agent.remember("Lint before you build.")
    for way, attempt in WAYS.items():
        with pytest.raises(DeniedError):
            attempt(agent, atom.id, own.id)
        assert memory.show(atom.id) == atom, way
    agent.remember(FACT, expires="2020-01-01")
    assert memory.show(atom.id) == atom
    assert memory.retire(atom.id).status == "deprecated"
