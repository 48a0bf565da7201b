import pytest
import yaml

from agentmem_cli.errors import AgentmemError, DeniedError, NotFoundError

OLD, NEW = "Webhook event IDs are kept for 30 days.", "Webhook event IDs are kept for 90 days."


def test_three_users_make_the_whole_round_trip(remote, new_user, git):
    asha, ravi, mei = new_user("asha", commit=True), new_user("ravi"), new_user("mei")
    assert asha("team", "create", "payments", remote).code == 0
    early = ravi("team", "join", remote)
    assert early.code == 0 and "ravi is not on the roster" in early.err and "for asha to accept" in early.err

    # Two changes to the roster are open at once, and both land.
    first = asha("team", "add", "ravi", "--role", "reviewer", "--json").json
    second = asha("team", "add", "mei", "--json").json
    assert ravi("review", "--json").json == []
    for proposal in (first, second):
        assert asha("review", proposal["id"], "--accept").code == 0
    assert "as member" in mei("team", "join", remote).err
    ravi("sync")
    assert ravi("team", "list", "--json").json[0]["role"] == "reviewer"

    old = mei("remember", OLD, "--json").json["id"]
    assert mei("share", old).code == 2  # no terminal, and no --yes
    assert OLD in mei("share", old, "--dry-run").out
    assert git(remote, "branch") == "* main"
    assert "agentmem review" in mei("share", old, "--yes").err
    ravi("sync")
    assert ravi.finds("webhook event IDs") == []

    [listed] = ravi("review", "--json").json
    assert (listed["proposed_by"], listed["changes"][0]["action"], listed["changes"][0]["text"]) == (
        "mei",
        "added",
        OLD,
    )
    assert "only an admin or a reviewer" in mei("review", listed["id"], "--accept").err
    assert ravi("review", "--accept", listed["id"]).code == 0
    assert git(remote, "branch") == "* main"
    assert f"added   atom {old}  {OLD}" in asha("sync").out
    assert "up to date" in asha("sync").out
    mei("sync")
    assert [hit["path"].split("/")[0] for hit in mei("search", "webhook event IDs", "--json").json] == ["teams"]
    [version] = asha("history", old, "--json").json
    assert (version["proposed_by"], version["approved_by"]) == ("mei", "ravi") and version["approved_on"]
    assert "proposed by mei, approved by ravi on 2" in asha("history", old).out

    new = asha("remember", NEW, "--supersedes", old, "--json").json["id"]
    asha("share", new, "--yes")
    assert f"retired atom {old}" in ravi("review", new).out
    ravi("review", new, "--accept")
    assert f"replaced by {new}" in mei("sync").out
    for user in (asha, ravi, mei):
        user("sync")
        assert user.finds("webhook event IDs") == [NEW]

    asha("team", "remove", "mei", "--transfer-to", "ravi")
    asha("review", "--accept")
    assert "mei is not on the roster" in mei("sync").err
    assert NEW not in mei.finds("webhook event IDs")
    assert asha("show", old, "--json").json["owner"] == "ravi"
    assert git(asha.root, "status", "--porcelain") == "" and "teams" not in git(asha.root, "ls-files")


def test_a_new_team_has_what_a_host_needs_and_passes_its_own_check(remote, new_user, git, cli):
    asha, source = new_user("asha"), "git+https://git.example.com/tools/agentmem@v1"
    asha("team", "create", "Payments", remote, "--install-from", source, "--handle", "@asha-gh")
    [member] = yaml.safe_load((asha.clone / "team.yaml").read_text())["members"]
    assert member == {"id": "asha", "role": "admin", "emails": ["asha@example.com"], "handle": "asha-gh"}
    assert "Who will see it" in (asha.clone / ".github/pull_request_template.md").read_text()
    steps = yaml.safe_load((asha.clone / ".github/workflows/agentmem.yml").read_text())["jobs"]["check"]["steps"]
    assert source in steps[1]["env"]["URL"] and "agentmem-cli @ " in steps[1]["run"]
    assert steps[-1]["run"].startswith("agentmem check --base")
    assert cli("check", asha.clone, "--strict").code == 0
    assert [asset.path for asset in asha.memory.list(all=True) if asset.team] == []

    asha.teams.accept(asha.teams.add("ravi", role="reviewer", handle="ravi-gh").id)
    owners = (asha.clone / "CODEOWNERS").read_text().split("\n")
    assert "* @asha-gh @ravi-gh" in owners and "/team.yaml @asha-gh" in owners


@pytest.mark.parametrize("source", ["agentmem", "https://example.com/a'b", "https://u:hunter2pass@example.com/a"])
def test_ci_installs_only_from_a_plain_url(remote, new_user, git, source):
    assert new_user("asha")("team", "create", "payments", remote, "--install-from", source).code == 2
    assert git(remote, "branch") == ""


def test_a_team_starts_on_the_branch_that_the_remote_expects(tmp_path, new_user, git):
    git(tmp_path, "init", "--bare", "-b", "trunk", "other.git")
    new_user("asha").teams.create("other", "other.git")
    assert "asha" in git(tmp_path / "other.git", "show", "HEAD:team.yaml")
    assert new_user("ravi").teams.join("other.git").name == "other"


def test_a_wrong_remote_is_explained_and_leaves_nothing(team, new_user, tmp_path, git):
    git(tmp_path, "init", "--bare", "empty.git")
    zoe = new_user("zoe", commit=True)
    assert "is not empty" in zoe("team", "create", "again", team.remote).err
    assert "team create" in zoe("team", "join", tmp_path / "empty.git").err
    assert "no team.yaml" in zoe("team", "join", zoe.root).err
    assert "cannot reach" in zoe("team", "join", tmp_path / "missing.git").err
    assert zoe("team", "join", "ext::true").code == 2
    assert zoe("team", "create", "../up", tmp_path / "empty.git").code == 2
    assert [file.name for file in (zoe.root / "teams").iterdir()] == [".gitignore"]


def test_a_workspace_can_be_in_several_teams_and_nothing_crosses(team, tmp_path, git):
    git(tmp_path, "init", "--bare", "security.git")
    asha, theirs = team.asha, team.merged(team.mei, "Refunds need two approvals.")
    asha.teams.create("security", "security.git")
    assert asha.teams.join(str(team.remote)).name == "payments"
    mine = asha.memory.remember(OLD).id
    assert "--team" in asha("share", mine, "--yes").err
    for name in ("payments", "security"):
        asha.teams.accept(asha.teams.share(f"payments/{mine}" if name == "security" else mine, team=name).id)
    assert sorted(asset.team for asset in asha.memory.list(mine)) == ["payments", "security"]
    with pytest.raises(DeniedError, match="stays there"):
        asha.teams.share(theirs, team="security")
    assert asha.teams.leave("payments").is_dir()
    assert [one.name for one in asha.teams.list()] == ["security"] and asha.finds("refunds approvals") == []


def test_a_newcomer_can_ask_to_be_let_in_but_cannot_share_or_let_themselves_in(team):
    team.push({"memory/atoms/a.md": team.atom("atom-a", NEW)})
    zoe = team.zoe
    assert zoe.finds("webhook") == []
    with pytest.raises(DeniedError, match="not on the roster"):
        zoe.teams.share(zoe.memory.remember(OLD).id)
    asked = zoe.teams.add("zoe", role="admin")
    for user in (zoe, team.ravi):
        with pytest.raises(DeniedError, match="only an admin"):
            user.teams.accept(asked.id)
    team.asha.teams.accept(asked.id)
    roster = team.file("team.yaml")
    assert roster.startswith(team.roster) and "zoe@example.com" in roster
    assert f"added   atom atom-a  {NEW}" in zoe("sync").out


def test_removing_a_member_takes_them_off_every_acl_and_never_the_last_admin(team):
    secret = team.atom("atom-1", "The breach was in May.", owner="ravi", acl="[user:mei]").replace(
        "visibility: team\n", ""
    )
    team.push({"memory/atoms/a.md": secret})
    with pytest.raises(AgentmemError, match="needs an admin"):
        team.asha.teams.remove("asha")
    with pytest.raises(NotFoundError):
        team.asha.teams.remove("mei", transfer_to="nobody")
    shown = team.asha("team", "remove", "ravi", "--transfer-to", "asha", "--dry-run").out
    shown += team.asha("team", "remove", "mei").out
    shown += team.asha("review", "mei", "--json").out + team.asha("review", "--accept").out
    assert "atom-1" in shown and "breach" not in shown
    assert "mei" not in team.file("memory/atoms/a.md") and team.asha.finds("breach") == []


def test_a_rejected_proposal_is_never_recalled_and_its_owner_keeps_their_own(team):
    mei, ravi = team.mei, team.ravi
    proposed = mei.teams.share(mei.memory.remember(OLD).id)
    own = ravi.teams.share(ravi.memory.remember("Deploys freeze on Fridays.").id)
    with pytest.raises(DeniedError):
        mei.teams.reject(own.id)
    with pytest.raises(DeniedError, match="own proposal"):
        ravi.teams.accept(own.id)
    ravi.teams.reject(proposed.id)
    assert team.branches() == [own.branch, "main"]
    assert ravi("sync").err == "" and f"{proposed.branch} was closed" in mei("sync").err
    assert (ravi.finds("webhook"), mei.finds("webhook")) == ([], [OLD])


def test_an_agent_can_sync_but_cannot_share_review_or_change_the_roster(team):
    mine = team.asha.memory.remember(OLD).id
    for command in (
        ["share", mine, "--yes"],
        ["unshare", mine],
        ["review"],
        ["review", "--accept"],
        ["team", "add", "zoe"],
        ["team", "remove", "mei"],
        ["team", "join", team.remote],
        ["team", "leave", "payments"],
    ):
        assert "an agent cannot" in team.asha(*command, "--agent", "default").err
    with pytest.raises(DeniedError, match="your own terminal"):
        team.asha.memory.in_agent_shell().teams.accept()
    assert team.branches() == ["main"]
    assert team.asha("sync", "--agent", "default").code == 0


def test_joining_under_a_name_that_has_other_addresses_warns(team, new_user, cli, monkeypatch):
    asha = new_user("asha")
    assert "commits as" not in asha("team", "join", team.remote).err
    monkeypatch.setenv("GIT_AUTHOR_EMAIL", "ravi@example.com")
    warning = cli("team", "join", team.remote, "-w", asha.root).err
    assert "commits as asha@example.com, and you as ravi@example.com" in warning and "`owner`" in warning


def test_a_preview_leaves_out_empty_sections_and_a_refusal_says_whom_to_ask(team):
    shown = team.mei("share", team.mei.memory.remember(OLD).id, "--yes").out
    assert "Who will see it" in shown and "Nothing." not in shown
    assert "ask asha, ravi" in team.mei("review", "--accept").err
    assert "next sync" in team.ravi("review", "--accept").err
