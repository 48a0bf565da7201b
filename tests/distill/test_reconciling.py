import pytest

from agentmem_cli.distill.claims import claim_of
from agentmem_cli.distill.relations import Relation, relate

THIRTY, NINETY = "We keep processed event IDs for 30 days.", "We keep processed event IDs for 90 days."
PAIRS = {
    Relation.CHANGED: [
        (THIRTY, NINETY),
        ("keep IDs 30 days", "keep IDs 90 days"),
        ("The webhook worker keeps processed event IDs for 30 days.", "Let's keep event ids for 90 days from here on."),
        ("we use Cypress", "we moved from Cypress to Playwright"),
        ("we use Grunt", "we switched from Grunt to Gulp"),
        ("use npm", "use pnpm"),
        ("Ana owns the billing service", "Ravi owns the billing service"),
        ("Ana owns billing-api", "Ravi took over billing-api"),
        ("the fixtures live in tests/data", "the fixtures are under qa/golden"),
        ("releases go out on Mondays", "releases go out on Thursdays now"),
        ("docs are built with Sphinx", "docs are built with MkDocs"),
        ("we squash commits on merge", "we no longer squash commits on merge"),
        ("I prefer rebasing over merging", "I prefer merging over rebasing"),
        ("Always squash commits when merging.", "Don't squash commits when merging any more."),
        ("Use black for formatting.", "Use ruff for formatting now."),
        ("Use black for formatting.", "Use ruff instead of black."),
        ("日志保留 30 天", "日志保留改为 90 天"),
    ],
    Relation.UNCLEAR: [
        ("Use black for formatting.", "Use ruff for formatting."),
        ("I prefer short commit messages.", "I prefer detailed commit messages."),
    ],
    Relation.APART: [
        ("Use tabs in Makefiles.", "Use spaces in YAML."),
        ("Use snake_case for columns.", "Use camelCase for JSON fields."),
        (
            "Run `make test` before every push to the main branch.",
            "The docs now live in `site/`, built by `make docs`.",
        ),
        ("Ana works at Acme", "Ana administers Acme's GitHub org"),
        ("Ana works at Acme", "Ravi works at Acme"),
        ("we use Redis", "we use Kafka"),
        ("the player supports Chrome", "the player supports Firefox"),
        ("the staging timeout is 30 seconds", "the production timeout is 60 seconds"),
        ("the staging timeout is 30 seconds", "the production timeout is 60 seconds now"),
        ("the upload limit for free users is 10 MB", "the upload limit for paid users is 100 MB"),
        ("orders-api listens on port 7010", "maps-api listens on port 7020"),
        ("Ana owns billing-api", "Ravi owns search-api"),
        ("Ana owns billing-api", "Ana owns search-api"),
        ("keep audit logs for 30 days", "keep access logs for 90 days"),
        ("keep event IDs for 30 days", "keep backups for 90 days"),
        ("the cache holds 500 entries", "the cache expires after 20 minutes"),
        ("access tokens last 15 minutes", "refresh tokens last 30 days"),
        ("the minimum pool size is 5", "the maximum pool size is 50"),
    ],
    Relation.SAME: [(THIRTY, "Remember, processed event IDs are kept for 30 days."), ("we use pnpm", "use pnpm")],
}


@pytest.mark.parametrize(("old", "new", "relation"), [(*pair, kind) for kind in PAIRS for pair in PAIRS[kind]])
def test_how_two_statements_relate(old, new, relation):
    assert relate(claim_of(old), claim_of(new)) is relation


@pytest.mark.parametrize("order", [1, -1])
def test_the_later_value_wins_whatever_the_import_order(memory, tell, atoms, order):
    for said, date in [(THIRTY, "2026-01-05"), (NINETY, "2026-03-05")][::order]:
        tell(said, date=date)
    assert (atoms(), atoms("superseded")) == ([NINETY], [THIRTY])
    [current] = memory.list(kinds="atom")
    assert [old.text.strip() for old in memory.why(current.id).supersedes] == [THIRTY]


@pytest.mark.parametrize(
    "order",
    [
        "Actually, make the refund batch size 500.",
        "set the refund batch size to 500",
        "Change the refund batch size to 500.",
    ],
)
def test_an_order_that_changes_a_known_value_supersedes_it(tell, atoms, order):
    tell("The refund batch size is 200.")
    tell(order, "Done.", "make the footer 12 pixels high")
    [current] = atoms()
    assert "500" in current
    assert atoms("draft") == []


def test_going_back_to_an_old_value_makes_it_current_but_an_old_repeat_does_not(tell, atoms):
    tell(THIRTY, date="2026-01-05")
    tell(NINETY, date="2026-03-05")
    tell(THIRTY, date="2026-02-05")
    assert atoms() == [NINETY]
    tell(THIRTY, date="2026-04-05")
    assert atoms() == [THIRTY]


def test_a_repeat_adds_a_source_and_outdates_what_was_said_between(memory, tell, atoms):
    tell(THIRTY, date="2026-01-05")
    assert tell(THIRTY, date="2026-05-05").repeats == 1
    tell(NINETY, date="2026-03-05")
    [atom] = memory.list(kinds="atom")
    assert (atom.text.strip(), len(atom.sources)) == (THIRTY, 2)


def test_the_projects_and_agents_of_sources_are_inherited_and_kept_apart(memory, chat):
    for name, changes in {
        "npm": {"project": "a"},
        "pnpm": {"project": "b"},
        "yarn": {"project": "a", "agent": "scout"},
    }.items():
        memory.as_(**changes).import_(chat(name, f"use {name}"))
    memory.as_(project="a").distill()
    found = {(atom.text.strip(), atom.project, atom.agent) for atom in memory.list(kinds="atom")}
    assert found == {("Use npm.", "a", ""), ("Use pnpm.", "b", ""), ("Use yarn.", "a", "scout")}


def test_a_projects_own_value_does_not_retire_the_rule_for_all(memory, tell, atoms):
    tell(THIRTY)
    tell(NINETY, date="2026-03-05", through=memory.as_(project="shop"))
    assert atoms() == [THIRTY, NINETY]
    assert [item.kind for item in memory.inbox.items()] == ["conflict"]


def test_what_was_retired_comes_back_only_as_a_draft(memory, tell, atoms):
    memory.retire(tell(THIRTY).atoms[0].id)
    tell(THIRTY, date="2099-01-01")
    assert (atoms(), atoms("draft")) == ([], [THIRTY])


def test_a_teams_atom_is_never_edited_and_a_proposal_is_suggested(memory, tell, git, tmp_path):
    git(tmp_path, "init", "--bare", "-b", "main", "team.git")
    memory.teams.create("pay", str(tmp_path / "team.git"))
    memory.teams.share(tell(THIRTY).atoms[0].id)
    assert [item.kind for item in memory.inbox.items()] == ["proposal"]
    memory.teams.accept()

    [atom] = tell(NINETY, date="2026-03-05").atoms

    assert git(memory.root / "teams/pay", "status", "--porcelain") == ""
    [item] = memory.inbox.items()
    assert (item.command, item.others[0].team) == (f"agentmem share {atom.id} --team pay", "pay")


def test_remember_warns_of_a_likely_conflict(memory, cli):
    old = memory.remember(THIRTY)
    assert old.id in cli("remember", NINETY).err
    assert "contradict" not in cli("remember", "We keep backups for 7 days.").err
