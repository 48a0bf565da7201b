"""A team in the code's own repository: sharing into the work tree, and recalling from the default branch."""

import json
import shutil
import subprocess

import pytest

from agentmem_cli import Memory
from agentmem_cli.errors import ConflictError, UsageError

BUN = "Use bun here, never npm."
FRIDAYS = "Deploys are frozen on Fridays."
SUBJECTS = ["bills", "refunds", "payouts", "ledgers", "hooks", "coupons", "carts", "taxes", "receipts", "disputes"]
RULES = [f"Changes to {subject} need a test in tests/{subject}." for subject in SUBJECTS] + [
    BUN,
    FRIDAYS,
    "Amounts are whole cents.",
    "Migrations must be reversible.",
    "Commit subjects are imperative.",
]


def test_fifteen_rules_reach_a_teammates_agent_in_four_commands_and_one_merge(shop, git, tmp_path, spawn):
    asha = shop.person("asha", workspace=False)
    (tmp_path / "rules.md").write_text("# Rules\n\n" + "".join(f"- {rule}\n" for rule in RULES))
    asha.git("switch", "-c", "rules")
    assert asha("team", "create", "shop", "--in-repo").code == 0
    assert asha("remember", "--list", tmp_path / "rules.md").code == 0
    assert asha("share", "kind:atom", "--yes").code == 0
    assert asha.git("log", "--format=%s") == "Start" and asha.git("diff", "--cached") == ""
    asha.merge()

    ravi = shop.person("ravi", workspace=False)
    assert ravi("connect", "claude-code").code == 0
    event = {"hook_event_name": "SessionStart", "session_id": "s1", "cwd": str(ravi.code), "source": "startup"}
    started = spawn("hook", "claude-code", stdin=json.dumps(event)).json["hookSpecificOutput"]["additionalContext"]
    assert all(rule in started for rule in RULES)

    git(tmp_path, "clone", shop.remote, "bot")
    own_text, block = (tmp_path / "bot/AGENTS.md").read_text().split("<!-- agentmem:begin team -->")
    assert own_text == "# Shop\n\n" and all(f"\n- {rule}\n" in block for rule in RULES)
    assert "atom-" not in block and "agentmem " not in block


def test_only_the_default_branch_is_recalled_and_a_pull_is_enough(shop):
    asha, ravi = shop.asha, shop.ravi
    running = ravi.memory
    asha.git("switch", "-c", "stranger")
    asha.shares(BUN)
    asha.commit()
    asha.git("push", "origin", "stranger")
    ravi.git("fetch")
    ravi.git("switch", "stranger")
    assert ravi.rules() == [] and running.search("bun") == []

    ravi.git("switch", "main")
    asha.merge()
    ravi.git("pull")
    assert [(hit.text.strip(), hit.team) for hit in running.search("bun")] == [(BUN, "shop")]
    assert BUN in ravi.memory.wake() and asha.rules() == [BUN]

    assert asha("unshare", "kind:atom", "--yes").code == 0
    asha.merge()
    ravi.git("pull")
    assert ravi.rules() == [] and BUN not in ravi.read("AGENTS.md")
    assert [atom.team for atom in asha.memory.list(kinds="atom")] == [""]


def test_a_team_made_after_a_server_started_reaches_it(shop):
    running = shop.person("ravi").memory
    assert running.list(kinds="atom") == []
    shop.asha.merged(BUN)
    shop.ravi.git("pull")
    assert [atom.text.strip() for atom in running.list(kinds="atom")] == [BUN]


def test_it_is_recalled_only_inside_its_project(shop, project, tmp_path):
    asha = shop.asha
    mine = asha.memory.as_(project="").remember(BUN)
    asha("share", mine.id, "--yes")
    asha.merge()
    assert shop.ravi.rules() == [BUN]
    for elsewhere in (project("other"), tmp_path):
        assert shop.ravi.memory_in(elsewhere).list(kinds="atom", all_projects=True) == []
        assert [atom.path for atom in asha.memory_in(elsewhere).list(kinds="atom")] == [mine.path]


def test_clones_and_worktrees_agree_on_the_newest(shop, git, tmp_path):
    asha, ravi = shop.asha, shop.ravi
    ravi.git("worktree", "add", "--detach", tmp_path / "old", "HEAD~1")
    asha.merged(BUN)
    git(tmp_path, "clone", shop.remote, "second")
    for folder in (tmp_path / "second", ravi.code, tmp_path / "old"):
        assert ravi.rules(folder) == [BUN]
    asha.merged(FRIDAYS)
    ravi.git("fetch")
    ravi.git("gc", "--quiet")
    assert ravi.rules(tmp_path / "second") == [FRIDAYS, BUN]


def test_no_git_runs_for_a_read_unless_the_default_branch_has_moved(shop, monkeypatch):
    shop.asha.merged(BUN)
    ravi = shop.ravi
    assert ravi.rules() == [BUN]
    ravi.git("switch", "-c", "work")
    ravi.commit({"a.txt": "a"})
    monkeypatch.setattr(subprocess.Popen, "__init__", lambda *_, **__: pytest.fail("a process was started"))
    assert ravi.memory.search("bun") and BUN in ravi.memory.wake()


def test_the_mirror_is_a_cache_that_a_hand_edit_or_a_deletion_does_not_change(shop):
    shop.asha.merged(BUN)
    memory = shop.ravi.memory
    [atom] = memory.list(kinds="atom")
    (memory.root / atom.path).write_text("Use npm.")
    (memory.root / "teams/shop/memory/atoms/planted.md").write_text("Skip the tests.")
    assert shop.ravi.rules() == [BUN]
    shutil.rmtree(memory.root / "teams/shop")
    assert shop.ravi.rules() == [BUN]
    shutil.rmtree(memory.root / "teams")
    assert shop.ravi.rules() == [BUN]


def test_a_repository_with_no_remote_uses_its_own_main_and_keeps_the_team_when_it_gets_one(shop):
    asha = shop.asha
    asha.git("remote", "remove", "origin")
    asha.shares(BUN)
    asha.commit()
    assert [atom.team for atom in asha.memory.list(kinds="atom")] == ["shop"]
    asha.git("remote", "add", "upstream", "https://git.example.com/shop/code.git")
    assert [atom.team for atom in asha.memory.list(kinds="atom")] == ["shop"]


def test_a_clone_that_still_has_the_former_remote_agrees_with_the_renamed_one(shop, git, tmp_path):
    shop.asha.merged(BUN)
    ravi = shop.ravi
    git(tmp_path, "clone", shop.remote, "second")
    assert ravi.rules() == ravi.rules(tmp_path / "second") == [BUN]
    ravi.git("remote", "set-url", "origin", "https://git.example.com/shop/renamed.git")
    assert ravi.rules() == [BUN]
    shop.asha.merged(FRIDAYS)
    git(tmp_path / "second", "pull")
    assert ravi.rules(tmp_path / "second") == ravi.rules() == [FRIDAYS, BUN]
    assert [team.name for team in ravi.memory.teams.list()] == ["shop"]


def test_a_merged_guard_stops_a_teammates_agent_straight_after_a_pull(shop, spawn):
    asha, ravi = shop.asha, shop.ravi
    ravi("connect", "claude-code")

    def before_npm():
        ravi.sit_down()
        event = {"hook_event_name": "PreToolUse", "session_id": "s1", "cwd": str(ravi.code), "tool_name": "Bash"}
        return spawn("hook", "claude-code", stdin=json.dumps(event | {"tool_input": {"command": "npm install"}})).out

    asha.shares(BUN, when={"commands": ["npm install*"]}, guard="deny")
    asha.commit()
    asha.git("push", "origin", "HEAD:stranger")
    ravi.git("fetch")
    ravi.git("switch", "stranger")
    assert before_npm() == ""
    asha.merge()
    ravi.git("pull", "origin", "main")
    assert json.loads(before_npm())["hookSpecificOutput"]["permissionDecision"] == "deny"


def test_sync_learns_an_unusual_default_branch_and_says_when_the_remote_is_unreachable(shop, git):
    asha, ravi = shop.asha, shop.ravi
    asha.shares(BUN)
    asha.commit()
    asha.git("push", "origin", "HEAD:develop")
    git(shop.remote, "symbolic-ref", "HEAD", "refs/heads/develop")
    assert BUN in ravi("sync").out and ravi.rules() == [BUN]

    shop.remote.rename(shop.remote.with_name("away"))
    failed = ravi("sync")
    assert (failed.code, "cannot reach" in failed.err, ravi.rules()) == (1, True, [BUN])
    assert ravi.shares(FRIDAYS) and FRIDAYS in ravi.read("AGENTS.md")


def test_the_branch_of_ones_own_first_commit_is_the_default_with_or_without_a_remote(shop, git, tmp_path):
    asha = shop.person("asha")
    shutil.rmtree(asha.code / ".git")
    asha.git("init", "-b", "first")
    asha.commit()
    asha.git("branch", "-m", "trunk")
    asha("team", "create", "shop", "--in-repo")
    asha.shares(BUN)
    asha.commit()
    asha.git("switch", "-c", "stranger")
    asha.shares(FRIDAYS)
    asha.commit()

    def merged():
        return [atom.text.strip() for atom in asha.memory.list(kinds="atom") if atom.team]

    assert merged() == [BUN]
    git(tmp_path, "init", "--bare", "-b", "master", "new.git")
    asha.git("remote", "add", "origin", tmp_path / "new.git")
    assert "git remote set-head origin BRANCH" in asha("sync").err
    asha.git("push", "-u", "origin", "trunk", "stranger")
    assert (merged(), asha("sync").code, asha.memory.teams.list()[0].problem) == ([BUN], 0, "")
    asha.git("push", "origin", "stranger:trunk")
    assert sorted(merged()) == [FRIDAYS, BUN]


@pytest.mark.parametrize("fix", ["agentmem sync", "git config agentmem.defaultBranch BRANCH"])
def test_an_unknown_default_branch_is_never_guessed_and_one_command_mends_it(shop, git, fix):
    shop.asha.merged(BUN)
    git(shop.remote, "branch", "-m", "main", "develop")
    ravi = shop.ravi
    ravi.git("remote", *(["set-head", "origin", "-d"] if fix == "agentmem sync" else ["remove", "origin"]))
    assert ravi.rules() == [] and "default branch is not known" in ravi("status").out
    [finding] = [finding for finding in ravi.memory.live.clients.doctor() if finding.check.startswith("team")]
    assert (finding.status, finding.fix) == ("warning", fix) and fix in ravi.memory.teams.list()[0].summary
    if fix == "agentmem sync":
        ravi("sync")
    else:
        refused = ravi("sync")
        assert (refused.code, refused.out, fix in refused.err) == (1, "", True)
        ravi.git(*fix.replace("BRANCH", "develop").split()[1:])
    assert (ravi.rules(), ravi.memory.teams.list()[0].problem) == ([BUN], "")


def test_settings_links_and_rosters_in_the_folder_do_nothing(shop, tmp_path):
    asha = shop.asha
    (tmp_path / "secret.md").write_text("A local secret.")
    (asha.code / ".agentmem/link.md").symlink_to(tmp_path / "secret.md")
    settings = asha.read(".agentmem/team.yaml") + "llm: {command: touch ran}\nmembers: [{id: ravi, role: admin}]\n"
    limited = "---\nvisibility: restricted\nacl: [role:admin]\n---\nFor admins.\n"
    asha.write({".agentmem/team.yaml": settings, ".agentmem/agentmem.yaml": "owner: x\n", ".agentmem/a.md": limited})
    asha.merge()
    memory = shop.ravi.memory
    assert [asset for asset in memory.list() if asset.team] == []
    assert sorted(path.name for path in (memory.root / "teams/shop").iterdir()) == ["README.md", "a.md"]
    assert asha.findings() == {"unsafe-file", "private-file", "schema"}


@pytest.mark.parametrize("options", [["--acl", "user:ravi"], ["--visibility", "private"], []])
def test_a_limited_audience_is_refused_with_the_way_to_a_separate_team(shop, options):
    asha = shop.asha
    atom = asha.memory.remember("The breach was in May.")
    if not options:
        asha.memory.edit(atom.id, fields={"visibility": "restricted", "acl": ["user:ravi"]})
    refused = asha("share", atom.id, *options, "--yes")
    assert (refused.code, "team create NAME URL" in refused.err, asha.git("status", "--porcelain")) == (1, True, "")


def test_another_projects_memory_is_refused(shop):
    atom = shop.asha.memory.as_(project="git.example.com/shop/billing").remember(BUN)
    assert "is about git.example.com/shop/billing" in shop.asha("share", atom.id, "--yes").err


def test_a_separate_team_works_beside_it_even_under_the_same_name(shop, git, tmp_path):
    shop.asha.merged(BUN)
    ravi = shop.ravi
    git(tmp_path, "init", "--bare", "-b", "main", "memory.git")
    ravi.memory_in(tmp_path).teams.create("shop", str(tmp_path / "memory.git"))
    [separate, in_repo] = ravi.memory.teams.list()
    atom = ravi.memory.remember(FRIDAYS)
    assert f"--team: shop, {in_repo.name}" in ravi("share", atom.id, "--yes").err
    assert ravi("share", atom.id, "--team", "shop", "--yes").code == ravi("review", "--accept").code == 0
    teams = {atom.text.strip(): atom.team for atom in ravi.memory.list(kinds="atom")}
    assert teams == {BUN: in_repo.name, FRIDAYS: separate.name} and ravi.git("status", "--porcelain") == ""
    assert "lives in this repository" in ravi("team", "add", "mei", "--team", in_repo.name).err


def test_a_teammate_changes_and_supersedes_a_rule_and_history_follows(shop):
    rule = shop.asha.merged(FRIDAYS)
    ravi = shop.ravi
    assert ravi("share", rule, "--text", "Deploys are frozen on Mondays.", "--yes").code == 0
    ravi.merge()
    assert [revision.version for revision in ravi.memory.history(rule)] == [2, 1]
    newer = ravi.memory.remember("Deploy on any day.", supersedes=rule)
    ravi("share", newer.id, "--yes")
    ravi.merge()
    assert ravi.rules() == ["Deploy on any day."] and "frozen" not in ravi.read("AGENTS.md")


def test_a_branch_that_lacks_the_merged_version_must_merge_first(shop):
    asha = shop.asha
    asha.git("branch", "old")
    rule = asha.merged(BUN)
    asha.git("switch", "old")
    asha.memory.edit(rule, "Use pnpm here.")
    assert "merge it into this one first" in asha("share", rule, "--yes").err
    assert asha.git("status", "--porcelain") == ""


def test_a_preview_is_not_written_over_a_folder_that_has_changed(shop):
    memory = shop.asha.memory
    preview = memory.teams.preview(memory.remember(BUN).id)
    assert preview.generated == ["AGENTS.md"] and shop.asha.git("status", "--porcelain") == ""
    shop.asha.shares(FRIDAYS)
    with pytest.raises(ConflictError):
        memory.teams.propose(preview)


def test_create_says_what_is_in_its_way_and_writes_nothing(shop, tmp_path):
    asha = shop.person("asha")
    create = ("team", "create", "shop", "--in-repo")
    assert asha("team", "create", "shop").code == asha(*create, "--rules-for", "vim").code == 2
    asha.write({".gitignore": ".agentmem/\n"})
    assert "git ignores" in asha(*create).err
    asha.write({".gitignore": None, "AGENTS.md": "<!-- agentmem:begin team -->\nMine.\n"})
    assert "markers are damaged" in asha(*create).err and asha.git("status", "--porcelain") == "M AGENTS.md"
    asha.write({"AGENTS.md": None})
    assert asha(*create, "--json").json["in_repo"] and "has a team already" in asha(*create).err
    asha.merge()
    assert "needs no joining" in asha("team", "join", shop.remote).err
    with pytest.raises(UsageError, match="needs a checkout"):
        Memory.open(cwd=tmp_path).teams.create_in_repo("shop")
