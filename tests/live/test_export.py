import pytest

SKILL = "---\nname: replay\ndescription: Replay failed payouts\n---\nRun scripts/replay.sh.\n"


@pytest.fixture
def shop(memory, project, monkeypatch, write):
    memory.remember("Deploys are frozen on Fridays. <!-- agentmem:end -->", pinned=True)
    write("skills/replay/SKILL.md", SKILL)
    write("skills/replay/scripts/replay.sh", "echo replay\n")
    monkeypatch.chdir(folder := project())
    (folder / ".gitignore").write_text("CLAUDE.local.md\n.claude/\n")
    return folder


def test_private_memory_never_goes_where_git_would_track_it(shop, cli, git):
    for options in ((), ("--client", "claude-code")):
        result = cli("equip", "default", "--export", *options)
        assert (result.code, "git would track" in result.err) == (1, True)
    assert git(shop, "status", "--porcelain", "--ignored") == "?? .gitignore"
    result = cli("equip", "default", "--export", "--to", "CLAUDE.local.md", "--client", "codex")
    assert (result.code, "skills/replay" in result.err) == (0, True)
    assert git(shop, "status", "--porcelain") == "?? .gitignore"


def test_a_file_outside_the_repository_gets_all_of_it_with_the_skills_beside_it(shop, cli, git, tmp_path):
    assert cli("equip", "default", "--export", "--to", tmp_path / "reviewer/AGENTS.md").code == 0
    assert "Fridays" in (tmp_path / "reviewer/AGENTS.md").read_text()
    assert (tmp_path / "reviewer/.agents/skills/replay/SKILL.md").exists()
    assert git(shop, "status", "--porcelain", "--ignored") == "?? .gitignore"


def test_only_the_marked_block_and_our_own_skills_change(shop, cli, memory):
    (file := shop / "CLAUDE.local.md").write_bytes(b"Mine.\r\n")
    assert cli("equip", "default", "--export", "--to", file).code == 0
    assert (shop / ".claude/skills/replay/scripts/replay.sh").read_text() == "echo replay\n"
    file.write_bytes(file.read_bytes() + b"Mine too.")
    memory.retire("skills/replay/SKILL.md")
    cli("equip", "default", "--export", "--to", file)
    text = file.read_bytes()
    assert text.startswith(b"Mine.\r\n\r\n<!-- agentmem:begin -->\r\n")
    assert text.endswith(b"<!-- agentmem:end -->\r\nMine too.")
    assert (text.count(b"Fridays"), b"Replay" in text, (shop / ".claude/skills/replay").exists()) == (1, False, False)


def test_someone_elses_skill_is_not_overwritten(shop, cli):
    (shop / ".claude/skills/replay").mkdir(parents=True)
    assert "did not put there" in cli("equip", "default", "--export", "--to", "CLAUDE.local.md").err
    assert not (shop / "CLAUDE.local.md").exists()


def test_an_agent_cannot_export_anothers_loadout(shop, cli):
    assert "an agent cannot" in cli("equip", "default", "--export", "--to", "CLAUDE.local.md", "--agent", "scout").err


def test_only_the_teams_part_of_a_loadout_goes_into_a_tracked_file(shop, cli, git, tmp_path, memory):
    git(tmp_path, "init", "--bare", "-b", "main", "team.git")
    assert cli("team", "create", "shop", tmp_path / "team.git").code == 0
    git(tmp_path, "clone", "team.git", "clone")
    (tmp_path / "clone/MEMORY.md").write_text("Refunds need two approvals.\n")
    for step in (("add", "."), ("commit", "-m", "Add a rule"), ("push",)):
        git(tmp_path / "clone", *step)
    cli("sync")
    (memory.root / "agents").mkdir(exist_ok=True)
    (memory.root / "agents/reviewer.md").write_text("---\nequip: [team:shop, kind:atom, kind:skill]\n---\nBe rude.\n")
    for agent in ("default", "reviewer"):
        result = cli("equip", agent, "--export")
        assert (result.code, "Left out" in result.err) == (0, True)
        text = (shop / "AGENTS.md").read_text()
        assert "two approvals" in text and not any(word in text for word in ("Fridays", "eplay", "rude"))
    assert not (shop / ".agents").exists()


@pytest.mark.parametrize("path", ["memory/atoms/gateway.md", "skills/replay/scripts/replay.sh"])
def test_a_secret_in_a_hand_written_file_stops_the_export(shop, cli, write, path):
    text = "---\npinned: true\n---\nThe gateway wants " + "q7Zt4Kx9Wm2Lb8" + "Vn3Rc6Hs5Jd1Pf0Gy"
    write(path, text)
    result = cli("equip", "default", "--export", "--to", "CLAUDE.local.md")
    assert (result.code, path.removeprefix("skills/") in result.err) == (1, True)
    assert not (shop / "CLAUDE.local.md").exists() and not (shop / ".claude").exists()
    write(path, f"{text} (not a secret)")
    assert cli("equip", "default", "--export", "--to", "CLAUDE.local.md").code == 0
