import shutil

import pytest

from agentmem_cli import Memory
from agentmem_cli.errors import AgentmemError
from agentmem_cli.workspace.text import count_tokens

THIRTY, NINETY = "We keep processed event IDs for 30 days.", "We keep processed event IDs for 90 days."
SQUASH = "We always squash commits when merging."


def files(memory):
    found = (file for file in memory.root.rglob("*") if file.is_file() and ".git" not in file.parts)
    return {file.relative_to(memory.root).as_posix(): file.read_bytes() for file in found}


def test_a_run_is_one_commit_and_a_second_changes_no_byte(memory, chat, git):
    memory.import_(chat("monday", THIRTY, "Noted.", SQUASH))
    commits = int(git(memory.root, "rev-list", "--count", "HEAD"))
    memory.distill()
    after = files(memory)

    assert memory.distill().sources == 0
    assert files(memory) == after
    assert int(git(memory.root, "rev-list", "--count", "HEAD")) == commits + 1
    assert git(memory.root, "status", "--porcelain") == ""


def test_only_the_new_part_of_a_session_is_read(memory, chat):
    memory.import_(chat("monday", THIRTY))
    (memory.root / memory.distill().atoms[0].path).unlink()
    memory.import_(chat("monday", THIRTY, "Noted.", SQUASH))
    assert [atom.text.strip() for atom in memory.distill().atoms] == [SQUASH]


def test_a_run_that_lost_its_ledger_makes_nothing_twice(memory, tell):
    tell(THIRTY)
    tell(NINETY, date="2026-03-01")
    before = files(memory)
    shutil.rmtree(memory.root / "memory/.ledger")
    assert memory.distill().sources == 2
    assert files(memory) == before


def test_a_dry_run_shows_the_diff_and_writes_nothing(memory, chat, cli):
    memory.import_(chat("monday", THIRTY))
    before = files(memory)
    assert f"+{THIRTY}" in cli("distill", "--dry-run").out
    assert files(memory) == before
    assert len(cli("distill", "--json").json["atoms"]) == 1


def test_runs_are_undone_one_by_one_and_their_input_is_pending_again(memory, tell, atoms):
    tell(THIRTY)
    tell(NINETY, date="2026-03-01")
    memory.undo_distill()
    assert (atoms(), atoms("superseded")) == ([THIRTY], [])
    assert NINETY not in memory.loadout().text
    memory.undo_distill()
    assert atoms() == []
    with pytest.raises(AgentmemError, match="no distill run"):
        memory.undo_distill()
    assert memory.distill().sources == 2


def test_undo_leaves_an_atom_that_a_person_has_edited(memory, tell, atoms):
    memory.edit(tell(THIRTY).atoms[0].id, "Event IDs stay for a month.")
    assert "has changed since" in memory.undo_distill().problems[0]
    assert atoms() == ["Event IDs stay for a month."]


def test_what_is_forgotten_leaves_every_file_and_returns_in_no_clone(memory, chat, git, tmp_path):
    transcript = chat("monday", THIRTY, "Noted.", SQUASH)
    memory.import_(transcript)
    memory.forget(next(atom.id for atom in memory.distill().atoms if "30" in atom.text))
    assert [path for path, data in files(memory).items() if b"30 days" in data and "sessions" not in path] == []

    git(tmp_path, "clone", memory.root, "clone")
    clone = Memory.init(tmp_path / "clone")
    shutil.rmtree(clone.root / "memory/.ledger/distilled")
    clone.import_(transcript, chat("again", f"Thanks. {THIRTY}"))
    clone.distill()
    assert [atom.text.strip() for atom in clone.list(kinds="atom", all=True)] == [SQUASH]


def test_a_background_run_is_quiet_and_yields_to_one_under_way(memory, chat, cli, atoms):
    from agentmem_cli.workspace.files import locked

    memory.import_(chat("monday", THIRTY))
    result = cli("distill", "--background")
    assert (result.code, result.out, result.err, atoms()) == (0, "", "", [THIRTY])
    memory.import_(chat("tuesday", SQUASH))
    with locked(next(memory.workspace.state.glob("distilling-*.lock"))):
        assert cli("distill", "--background").code == 0
    assert atoms() == [THIRTY]


def test_the_profile_block_never_touches_a_persons_text(memory, tell, write):
    own = b"# Me\r\n\r\nI like tea.\r\n"
    profile = write("MEMORY.md", own)
    [atom] = tell(SQUASH).atoms
    assert profile.read_bytes().startswith(own)
    assert f"- {SQUASH} [[{atom.id}]]\r\n".encode() in profile.read_bytes()
    memory.retire(atom.id)
    assert profile.read_bytes() == own


def test_a_block_with_a_mark_missing_is_left_alone(memory, tell, write, caplog):
    damaged = "# Me\n<!-- agentmem:begin -->\nMy own words.\n"
    profile = write("MEMORY.md", damaged)
    tell(SQUASH)
    assert profile.read_text() == damaged
    assert "mark of the distilled block is missing" in caplog.text


def test_summaries_hold_only_their_own_project_agent_and_owner(memory):
    places = {"everywhere": {}, "shop": {"project": "shop"}, "scout": {"agent": "scout"}, "ravi": {"user": "ravi"}}
    places["both"] = {"project": "shop", "agent": "scout"}
    for word, changes in places.items():
        memory.as_(**changes).remember(f"Token {word}-only.")
    memory.distill()
    memory.as_(user="ravi").distill()

    for word, changes in places.items():
        viewer = memory.as_(user=changes.get("user", "asha"))
        [holder] = [asset for asset in viewer.list(kinds=["profile", "scenario"]) if f"{word}-only" in asset.text]
        assert (holder.project, holder.agent) == (changes.get("project", ""), changes.get("agent", ""))
        assert holder.text.count("-only") == 1


def test_a_scenario_that_was_widened_by_hand_drops_private_atoms(memory):
    memory.as_(project="shop").remember("The till code is kept by Ana.")
    [path] = memory.distill().summaries
    memory.edit(path, "Notes.\n\n" + memory.show(path).text, fields={"visibility": "team"})
    memory.distill()
    assert "till code" not in (memory.root / path).read_text()


def test_summaries_keep_to_their_budget_and_say_what_is_left_out(memory, write):
    for number in range(80):
        write(
            f"memory/atoms/a{number}.md",
            f"---\ntags: [ports]\n---\nService number {number} listens on port {7000 + number}.\n",
        )
    pinned = memory.remember("Never deploy on Fridays.", pinned=True, tags="ports")
    memory.distill()
    for kind in ("profile", "scenario"):
        [summary] = memory.list(kinds=kind)
        block = summary.text[summary.text.index("<!-- agentmem:begin") :].strip()
        assert count_tokens(block) <= memory.workspace.config.budgets[kind]
        assert pinned.id in block
        assert "more did not fit" in block


def test_a_profile_that_is_a_link_out_of_the_workspace_is_left_alone(memory, tell, tmp_path, caplog):
    (outside := tmp_path / "dotfiles.md").write_text("# Mine\n")
    (memory.root / "MEMORY.md").unlink()
    (memory.root / "MEMORY.md").symlink_to(outside)
    assert len(tell("We keep processed event IDs for 30 days.").atoms) == 1
    assert outside.read_text() == "# Mine\n" and "MEMORY.md is a link" in caplog.text


@pytest.mark.parametrize("space", [" ", "\xa0"])
def test_each_heading_of_a_log_starts_an_entry_with_its_own_project(memory, write, space):
    rules = {"shop": "Never deploy the checkout service on Fridays.", "blog": "Always resize images to 800 pixels."}
    entries = [f"###{space}09:00 Work\n- **Project:** {name}\n- **Lesson:** {rule}\n" for name, rule in rules.items()]
    write("memory/2026-02-02.md", "\n".join(entries))
    assert {atom.project: atom.text.strip() for atom in memory.distill().atoms} == rules


def test_scenarios_are_named_as_a_person_would_name_them(memory):
    memory.as_(project="git.example.com/shop/payments").remember("Refunds take two days.")
    for fact in ("The gateway listens on 8443.", "Restart the gateway after a deploy.", "Our gateway wants mTLS."):
        memory.remember(fact)
    memory.distill()
    assert sorted(scenario.title for scenario in memory.list(kinds="scenario")) == ["Gateway", "payments"]


def test_a_run_repairs_a_damaged_keyword_index(memory, tell, atoms):
    tell("Never deploy on Fridays.")
    assert memory.search("deploy")
    for file in (memory.workspace.cache / "index").glob("**/meta.json"):
        file.write_text("{")
    tell("We always squash commits.")
    assert "We always squash commits." in atoms()
