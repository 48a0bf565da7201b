"""Notes that people already keep mean what their author meant."""

import pytest

from agentmem_cli import Memory
from tests.capture.test_notes import save


@pytest.mark.parametrize("path", ["plan.md", "wiki/plan.md", "memory/2026-02-03.md"])
@pytest.mark.parametrize(
    "properties", ["owner: alice", "owner: [alice, bo]", 'project: "[[Apollo]]"', "project: work/apollo\nid: 20260203"]
)
def test_an_ordinary_property_hides_nothing(memory, write, project, path, properties):
    write(path, f"---\n{properties}\n---\nThe cumin launch is in June.\n")
    in_a_project = Memory.open(agent="default", cwd=project())
    assert [hit.path for hit in in_a_project.search("cumin")] == [path]
    assert (memory.problems(), Memory.open(user="alice").search("cumin")) == ([], [])


@pytest.mark.parametrize(
    "fields", ["owner: ravi\nvisibility: private", "owner: ravi\nid: note-7f3k2m", "project: git.example.com/shop/web"]
)
def test_our_own_fields_still_count(write, project, fields):
    write("plan.md", f"---\n{fields}\n---\nThe cumin launch is in June.\n")
    assert Memory.open(cwd=project()).search("cumin") == []


def test_another_users_log_stays_theirs(memory):
    Memory.open(user="ravi").log("Planned the cumin launch")
    assert memory.search("cumin") == []


@pytest.mark.parametrize("aliases", ["aliases: [Hyssop, Bills]", "aliases:\n  - Hyssop", "alias: Hyssop"])
def test_a_note_is_found_by_its_alias(memory, write, aliases):
    write("billing.md", f"---\n{aliases}\n---\nThe billing service.\n")
    assert [hit.path for hit in memory.search("hyssop")] == ["billing.md"]


def test_what_is_left_out_is_counted_with_the_reason(cli, tmp_path, monkeypatch):
    vault = tmp_path / "vault"
    for name in ("seen.md", "old/a.md", "old/b.md", ".drafts/c.md", ".obsidian/plugin.md"):
        save(vault / name, "Text.")
    save(vault / ".gitignore", "old/\n")
    save(vault / "idea.md", "---\nstatus: draft\n---\nText.")
    save(vault / "offer.md", "---\nexpires: 2020-01-01\n---\nText.")
    save(vault / "house.md", "---\nagent: Jane\n---\nText.")
    save(vault / "theirs.md", "---\nowner: ravi\nvisibility: private\nstatus: draft\n---\nText.")
    (vault / "shared").symlink_to(save(tmp_path / "elsewhere/d.md", "Text.").parent)
    assert "2 files, excluded by a .gitignore" in cli("init", vault).err
    monkeypatch.chdir(vault)
    left_out = cli("status", "--json").json["left_out"]
    assert sorted(left_out.values()) == [
        [".drafts/c.md"],
        ["house.md"],
        ["idea.md"],
        ["offer.md"],
        ["old/a.md", "old/b.md"],
        ["shared"],
    ]
    assert cli("status", "--json", "--user", "ravi").json["left_out"] == {}


def test_a_vaults_own_teams_and_templates_are_counted_and_make_no_team(memory, write, cli, git, tmp_path):
    for path in ("teams/infra/x.md", "teams/overview.md", "templates/meeting.md", "teams/shop/notes/a.md"):
        write(path, "Text.")
    write("teams/shop/team.yaml", "members: [ravi]\n")
    status = cli("status", "--json").json
    assert [team["name"] for team in status["teams"]] == ["shop"]
    assert sorted(status["left_out"].values()) == [["teams/infra/x.md"], ["templates/meeting.md"]]
    git(tmp_path, "init", "--bare", "backup.git")
    not_sent = memory.backup.plan(str(tmp_path / "backup.git")).left_out
    assert list(not_sent.values()) == [["teams/infra/x.md", "teams/overview.md"]]


def test_another_users_atom_is_not_even_counted(memory, write):
    write("plan.md", "---\nkind: atom\nowner: bob\n---\nThe cumin launch is in June.\n")
    assert (memory.search("cumin"), memory.left_out()) == ([], {})
    assert [atom.path for atom in Memory.open(user="bob").list()] == ["plan.md"]


def test_a_linked_memory_folder_is_named_as_the_cause(cli, memory, tmp_path):
    elsewhere = save(tmp_path / "vault/memory/2026-02-03.md", "The egret job runs hourly.").parent
    (tmp_path / "ws").mkdir()
    (tmp_path / "ws/memory").symlink_to(elsewhere)
    assert "memory is a symbolic link" in cli("init", tmp_path / "ws").err
    assert [path.name for path in (tmp_path / "ws").iterdir()] == ["memory"]
    (memory.root / "memory/atoms").symlink_to(elsewhere)
    assert "atoms is a symbolic link" in cli("remember", "The staging port is 8443.").err
