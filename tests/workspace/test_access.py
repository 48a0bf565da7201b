import pytest

from agentmem_cli.errors import DeniedError, NotFoundError
from agentmem_cli.workspace.access import Audience, Viewer, may_read

ROSTER = "format: 1\nid: t\nmembers:\n  - {id: asha, role: admin}\n  - {id: mei, role: reviewer}\n  - {id: ravi}\n"


@pytest.mark.parametrize(
    ("visibility", "acl", "user", "role", "agent", "allowed"),
    [
        ("private", [], "mei", "member", "", True),
        ("private", ["user:asha"], "asha", "admin", "", False),
        ("team", [], "ravi", "member", "", True),
        ("team", [], "eve", None, "", False),
        ("restricted", ["user:ravi"], "ravi", "member", "", True),
        ("restricted", ["user:ravi"], "asha", "admin", "", False),
        ("restricted", ["user:eve"], "eve", None, "", False),
        ("restricted", ["role:admin"], "asha", "admin", "", True),
        ("restricted", ["agent:bot"], "ravi", "member", "bot", True),
        ("agent", ["agent:bot"], "ravi", "member", "bot", True),
        ("agent", ["agent:bot", "user:ravi"], "ravi", "member", "", False),
        ("agent", ["agent:bot"], "ravi", "member", "other", False),
    ],
)
def test_the_visibility_table(visibility, acl, user, role, agent, allowed):
    viewer = Viewer(user, agent, {"shop": role} if role else {})
    assert may_read(viewer, Audience("shop", "mei", visibility, tuple(acl)), equipped=True) is allowed


def test_an_agent_narrows_what_its_user_sees(memory):
    for agent in ("", "scout", "builder"):
        memory.as_(agent=agent).remember(f"The gateway note of {agent or 'asha'}")

    def seen(**who):
        return sorted(hit.text.split()[-1] for hit in memory.as_(**who).search("gateway"))

    assert seen() == ["asha", "builder", "scout"]
    assert seen(agent="default") == ["asha"]
    assert seen(agent="scout") == ["scout"]
    assert seen(user="ravi") == seen(user="ravi", agent="scout") == []
    memory.equip("scout", "agent:builder")
    assert seen(agent="scout") == ["builder", "scout"]


def test_what_is_denied_shows_nowhere(memory, write):
    atom = memory.remember("The zanzibar key is rotated monthly")
    write("broken.md", "---\na: b: c\n---\n")
    ravi = memory.as_(user="ravi")
    assert (ravi.list(all=True), ravi.status().counts, ravi.problems(), ravi.suggest("zanzibor")) == ([], {}, [], "")
    assert memory.suggest("zanzibor") == "zanzibar"
    for read in (ravi.show, ravi.why, ravi.history, ravi.retire):
        with pytest.raises(NotFoundError, match="nothing is called"):
            read(atom.id)


def test_denied_passages_do_not_crowd_out_allowed_ones(memory, write):
    write("loud.md", "".join(f"# {n}\n\nretry retry retry\n\n" for n in range(300)))
    memory.as_(agent="scout").remember("One retry is enough, whatever the rest of this long sentence goes on about")
    assert len(memory.as_(agent="scout").search("retry", limit=1)) == 1


@pytest.mark.parametrize(
    "head",
    [
        "---\nVisibility: Private\n---\n",
        "---\nvisibility: privat\n---\n",
        "---\nvisibility:\n---\n",
        "---\nowner: mei\n\nvisibility: private\n--\n",
        "\n\n\n\n\n---\n\nowner: mei\nvisibility: private\n---\n",
        "---\nvisibility: team\nmetadata: {visibility: private}\n---\n",
        "---\nmetadata: {agentmem: {visibility: private}}\n---\n",
        "---\nvisiblity: private\n---\n",
        "---\nid: a\n\u200bｖisibility\xa0: private\n---\n",
        "---\nvisibility:\xa0private\n---\n",
        "---\nvisibility: [team]\n---\n",
        "---\nvisibility:private\n---\n",
        "---\nvisibility: private\nvisibility: team\n---\n",
        "---\nvisibility: restricted\nacl: [ravi]\n---\n",
        "---\nacl: [user:mei]\n---\n",
        "---\ntitle: a: b\nvisibility: private\n---\n",
        "---\nmetadata:\n  visibility: private\n---\n",
        "\n---\nvisibility: private\n---\n",
        " ---\nvisibility: private\n---\n",
        "---\nvisibility: private\n\n",
        "---\r\nvisibility: private\r\n---\r\n",
        "---\rvisibility: private\r---\r",
    ],
)
def test_no_spelling_of_a_closed_file_opens_it(memory, write, head):
    write("teams/shop/team.yaml", ROSTER)
    write("teams/shop/memory/atoms/closed.md", head + "The vault opens at noon.\n")
    write("teams/shop/memory/atoms/open.md", "The vault is in the cellar.\n")
    write("teams/shop/README.md", "The vault of our memory.\n")
    assert [hit.path for hit in memory.as_(user="ravi").search("vault", all=True)] == [
        "teams/shop/memory/atoms/open.md"
    ]


@pytest.mark.parametrize("acl", ["[User:Ravi]", "user:ravi, role:admin", "\n  - user: ravi"])
def test_an_acl_may_be_written_in_any_list_form(memory, write, acl):
    write("teams/shop/team.yaml", ROSTER)
    write("teams/shop/memory/atoms/a.md", f"---\nvisibility: Restricted\nacl: {acl}\n---\nThe vault opens at noon.\n")
    assert [len(memory.as_(user=user).search("vault")) for user in ("ravi", "mei")] == [1, 0]


def test_equipping_never_grants_what_the_table_denies(memory, write):
    write("teams/shop/team.yaml", ROSTER)
    write(
        "teams/shop/memory/atoms/a.md", "---\nowner: mei\nvisibility: restricted\nacl: [user:ravi]\n---\nVault code.\n"
    )
    assert "Vault" not in memory.equip("bot", "kind:atom", "team:shop").text
    assert memory.as_(agent="bot").search("vault") == []


def test_a_skills_pages_follow_its_access_and_status(memory, write):
    write("skills/vault/ref.md", "The vault opens at noon.")
    write("skills/vault/SKILL.md", "---\nmetadata:\n  agent: scout\n---\nSee the reference.")
    assert [len(memory.as_(agent=agent).search("noon")) for agent in ("scout", "default")] == [1, 0]
    memory.retire("skills/vault")
    assert memory.search("noon") == []


def test_a_teams_loadout_cannot_reach_personal_memory(memory, write):
    write("teams/shop/team.yaml", ROSTER)
    write("teams/shop/agents/bot.md", "---\nequip: [kind:atom]\n---\nYou help.\n")
    write("teams/shop/memory/atoms/a.md", "The vault is in the cellar.\n")
    memory.remember("My vault is under the bed.")
    assert [hit.team for hit in memory.as_(agent="bot").search("vault")] == ["shop"]


def test_an_agent_cannot_approve_equip_or_change_access(memory):
    scout = memory.as_(agent="scout")
    atom = scout.remember("A fact")
    for attempt in (
        lambda: scout.approve(atom.id),
        lambda: scout.equip("scout", "kind:atom"),
        lambda: scout.edit(atom.id, fields={"agent": None}),
        lambda: scout.replace_source(atom.id, text := scout.source(atom.id), text.replace("private", "team")),
        lambda: scout.loadout("builder"),
    ):
        with pytest.raises(DeniedError):
            attempt()
    assert memory.show(atom.id).version == 1
