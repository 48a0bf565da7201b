import json
import os
import sys

import pytest

from agentmem_cli.errors import AgentmemError, ConflictError, NotFoundError, UsageError

TEXT = "Webhook event IDs are kept for 30 days."
RANDOM = "q7Zt4Kx9Wm2Lb8" + "Vn3Rc6Hs5Jd1Pf0Gy"
TOKEN = "ghp_" + "a1B2" * 9


@pytest.fixture
def host(team, home, tmp_path, monkeypatch):
    """Make the bare repository answer for a host's URL, with a mock of the host's tool that records its calls."""

    def host(name, tool):
        url, calls = f"https://{name}/shop/memory.git", tmp_path / "calls.jsonl"
        (home / ".gitconfig").write_text(f'[url "{team.remote}"]\n\tinsteadOf = {url}\n')
        script = tmp_path / "bin" / tool
        script.parent.mkdir()
        script.write_text(
            f"#!{sys.executable}\nimport json, os, sys\nagain = os.path.exists({str(calls)!r})\n"
            f"print(json.dumps([sys.argv[1:], sys.stdin.read()]), file=open({str(calls)!r}, 'a'))\n"
            "if again and 'create' in sys.argv: sys.exit('a request for this branch already exists')\n"
            f"print('https://{name}/shop/memory/pull/7')\n"
        )
        script.chmod(0o755)
        monkeypatch.setenv("PATH", f"{script.parent}{os.pathsep}{os.environ['PATH']}")
        host.url, host.script = url, script
        return lambda: [json.loads(line) for line in calls.read_text().splitlines()]

    return host


def test_a_canary_in_private_memory_reaches_no_object_branch_or_description(team, host, new_user, chat):
    calls, mei = host("github.example.com", "gh"), new_user("mei")
    mei.teams.join(host.url)
    mei.memory.import_(chat("canary-session", "canary said: keep ids for 30 days", "canary noted"))
    [session] = mei.memory.list(kinds="session")
    mei.memory.log("canary in the log")
    mei.write("memory/atoms/old.md", "---\nid: canary-old\n---\nWebhook event IDs are kept for 7 days, canary.\n")
    mei.write("memory/atoms/rival.md", "---\nid: canary-rival\n---\nWebhook event IDs are kept for 9 days (canary).\n")
    mei.write(
        "memory/atoms/canary-first-words.md",
        f"---\n# canary comment\nid: atom-1\nagent: canary-bot\ntask: canary-task\nproject: /home/canary/code\n"
        f"sources: [{session.path}#m1]\nevidence: keep ids for 30 days <private>canary</private>\nmood: canary\n"
        f"supersedes: [canary-old]\nconflicts: [canary-rival]\nshared: [canary-team]\nmetadata: {{note: canary}}\n---\n"
        f"{TEXT}<!-- canary --> <private>canary</private>\nSee [the chat](../canary.md), from {session.path}#m1.\n",
    )
    mei.write("canary-folder/runbook.md", "# Runbook\n\nRestart the worker. [[canary-page|More]]\n")
    mei.write("skills/deploy/SKILL.md", "---\nname: deploy\ndescription: Ship it\n---\nRun the script.\n")
    mei.write("skills/deploy/.env", "canary")
    mei.write("skills/deploy/mine.md", "---\nvisibility: private\n---\ncanary")
    mei.write("skills/deploy/guide.md", "---\nmood: canary\n---\n[Steps](../../canary.md).<!-- canary -->")
    (mei.root / "skills/deploy/link.txt").symlink_to(mei.root / session.path)
    mei.memory.equip(
        "shipper", "atom-1", "canary-rival", "task:canary-task", "agent:canary-bot", "canary-folder/runbook"
    )

    preview = mei.teams.preview("atom-1", "canary-folder/runbook.md", "kind:skill", "agents/shipper.md")
    proposed = mei.teams.propose(preview)
    assert all(team.file(path, proposed.branch) == shown.strip() for path, shown in preview.files.items())
    assert len(preview.files) == 5 and proposed.url.endswith("/pull/7")
    team.asha.teams.accept(proposed.id)
    assert b"keep ids for 30 days" in team.everything() and TEXT in calls()[-1][1]
    assert b"canary" not in team.everything().lower()
    assert "canary" not in json.dumps(calls()).lower()
    assert team.asha.memory.why("atom-1").to_json()["evidence"] == "keep ids for 30 days"
    assert len(team.asha.memory.list(kinds="loadout")[0].list_field("equip")) == 3
    mei.teams.sync()
    assert "Restart the worker" in mei.memory.loadout("shipper").text


def test_the_request_is_opened_for_a_reviewer_and_updated_by_sharing_again(team, host, new_user):
    name = "gitlab.example.com"
    team.push(
        {
            "memory/atoms/a.md": team.atom("atom-a", "Webhook event IDs are kept for 7 days."),
            "memory/atoms/b.md": team.atom("atom-b", "Webhook event IDs are kept for 14 days."),
        }
    )
    calls, mei = host(name, "glab"), new_user("mei")
    mei.teams.join(host.url)
    mine = mei.memory.remember(TEXT, supersedes="atom-a").id
    first = mei.teams.share(mine)
    [(arguments, _)] = calls()
    [body] = [word for word in arguments if word.startswith("--description=")]
    claimed, replaced, contradicted, audience = body.split("## ")[1:]
    assert TEXT in claimed and "7 days" in replaced and "14 days" in contradicted and "everyone in payments" in audience
    assert any(word.endswith(f"={first.branch}") for word in arguments) and f"--title=Add: {TEXT}" in arguments

    mei.memory.edit(mine, "Webhook event IDs are kept for 60 days.")
    assert mei.teams.share(mine).url == first.url
    assert calls()[-1][0][1:3] == ["update", first.branch] and team.branches() == [first.branch, "main"]

    host.script.write_text("#!/bin/sh\necho not logged in >&2; exit 4\n")
    failed = mei("share", mine, "--yes")
    assert (
        failed.code == 0 and "not logged in" in failed.err and f"Open the pull request at https://{name}/" in failed.err
    )


def test_restricted_text_is_in_the_file_alone_and_only_reviewers_and_its_audience_see_the_proposal(team):
    asha = team.asha
    preview = asha.teams.preview(asha.memory.remember("The breach was in May.").id, acl=["agent:auditor"])
    assert "breach" not in " ".join([preview.title, preview.description, preview.branch, *preview.files])
    asha.teams.propose(preview)
    assert team.mei.teams.proposals() == []
    assert team.ravi.teams.proposal().changes[0].text == "The breach was in May."
    team.ravi.teams.accept()
    assert team.ravi.finds("breach") == [] and "breach" not in team.mei("sync").out
    assert team.mei.memory.as_(agent="default").search("breach") == []


def test_sharing_again_keeps_the_audience_and_widening_it_is_flagged(team):
    mei = team.mei
    mine = team.merged(mei, TEXT, acl=["user:ravi"])
    readers = [(reader.user, reader.reason) for reader in mei.teams.access(mine).readers]
    assert readers == [("mei", "owner"), ("ravi", "acl names user:ravi")]
    assert "ravi  acl names user:ravi" in mei("show", mine, "--access").out
    assert f"payments/{mine}" in mei.teams.access(mei.memory.edit(mine, TEXT).path).note
    assert mei.teams.preview(mine).files == {} and "nothing to propose" in mei("share", mine, "--yes").err
    mei.memory.edit(mine, "Webhook event IDs are kept for 90 days.")
    [change] = mei.teams.preview(mine).changes
    assert (change.action, change.version, change.visibility, change.widened) == ("changed", 2, "restricted", False)
    mei.teams.share(mine, visibility="team")
    assert "audience widened" in team.ravi("review").out and "-" + TEXT in team.ravi("review", mine).out


def test_a_teammate_changes_an_asset_and_its_owner_never_undoes_that_unawares(team):
    mei, ravi = team.mei, team.ravi
    mine = team.merged(mei, TEXT)
    ravi.teams.sync()
    assert ravi("share", mine, "--text", "Kept for 45 days.", "--set", "tags=webhooks", "--yes").code == 0
    team.asha.teams.accept(mine)
    changed = team.asha.memory.show(mine)
    assert (changed.owner, changed.version, changed.tags) == ("mei", 2, ["webhooks"])
    with pytest.raises(ConflictError, match="since your last sync"):
        ravi.teams.share(mine, text="Kept for 46 days.")
    assert mei.teams.preview(mine).files == {}
    mei.memory.edit(mine, "Kept for 90 days.")
    with pytest.raises(ConflictError, match="--overwrite"):
        mei.teams.share(mine)
    team.asha.teams.accept(mei.teams.share(mine, overwrite=True).id)
    assert [(one.version, one.proposed_by) for one in team.asha.memory.history(mine)] == [
        (3, "mei"),
        (2, "ravi"),
        (1, "mei"),
    ]
    ravi.teams.sync()
    with pytest.raises(AgentmemError, match="owner-change"):
        ravi.teams.share(mine, fields={"owner": "ravi"})


def test_a_hand_edit_in_the_teams_folder_can_be_proposed(team):
    team.push({"memory/atoms/a.md": team.atom("atom-a", TEXT, version="1.10  # by hand")})
    team.mei.write("teams/payments/memory/atoms/a.md", team.file("memory/atoms/a.md").replace("30", "45") + "\n")
    sent = team.file("memory/atoms/a.md", team.mei.teams.share("atom-a").branch)
    assert "45 days" in sent and "1.11" in sent and "# by hand" in sent


def test_unsharing_brings_the_owners_own_file_back(team):
    mine = team.merged(team.mei, TEXT)
    assert team.mei("unshare", mine).code == 0
    team.asha.teams.accept(mine)
    assert f"removed atom {mine}" in team.mei("sync").out
    assert team.asha.finds("webhook") == [] and [hit.path[:6] for hit in team.mei.memory.search("webhook")] == [
        "memory"
    ]
    with pytest.raises(NotFoundError, match="has no copy"):
        team.mei.teams.unshare(mine)


def test_a_successor_retires_the_teams_asset_by_way_of_a_private_one(team):
    team.push({"memory/atoms/a.md": team.atom("atom-a", TEXT)})
    memory = team.mei.memory
    between = memory.remember("Kept for 60 days.", supersedes="atom-a").id
    last = memory.remember("Kept for 90 days.", supersedes=between).id
    with pytest.raises(AgentmemError, match="narrower-successor"):
        memory.teams.preview(last, acl=["user:ravi"])
    assert [(one.action, one.id) for one in memory.teams.preview(last).changes] == [
        ("added", last),
        ("retired", "atom-a"),
    ]


def test_a_restricted_skill_travels_whole_and_its_pages_are_restricted_too(team):
    mei = team.mei
    mei.write("skills/rotate/SKILL.md", "---\nname: rotate\ndescription: Rotate keys\n---\nSee [more](more.md).\n")
    mei.write("skills/rotate/more.md", "The vault is called zanzibar.\n")
    mei.write("skills/rotate/run.sh", "#!/bin/sh\necho rotate\n").chmod(0o755)
    mei.teams.share("rotate", acl=["role:reviewer"])
    assert "+echo rotate" in team.ravi("review", "--accept").out
    assert os.access(team.ravi.clone / "skills/rotate/run.sh", os.X_OK)
    skill = team.ravi.memory.show("rotate")
    assert "[more](more.md)" in skill.text and skill.fields["metadata"]["acl"] == "role:reviewer"
    assert team.ravi.finds("zanzibar") and not team.asha.finds("zanzibar")
    mei.teams.sync()
    assert mei.teams.preview("rotate").files == {}
    team.asha.teams.accept(mei.teams.share("rotate", visibility="team").id)
    assert team.asha.finds("zanzibar")
    mei.teams.sync()
    assert list(mei.teams.preview_unshare("rotate").files.values()) == [None] * 3


def test_the_owner_of_a_shared_skill_gets_one_hit_in_its_pages(team):
    team.asha.write("skills/rotate/SKILL.md", "---\nname: rotate\ndescription: Rotate keys\n---\nRotate them.\n")
    team.asha.write("skills/rotate/more.md", "The vault is called zanzibar.\n")
    team.asha.teams.accept(team.asha.teams.share("rotate").id)
    assert len(team.asha.finds("zanzibar")) == 1


def test_pages_that_are_shared_together_keep_their_links_and_the_index_stays_home(team):
    mei, name = team.mei, "refunds-what-to-do-when-the-provider-does-not-answer-in-time"
    mei.write(f"wiki/{name}.md", "---\nsources: [docs/refunds.md]\nsource_hashes: [sha256:ab]\n---\nRetry once.\n")
    mei.write(
        "wiki/refunds.md",
        f"---\nsources: [memory/2026-02-03.md]\nsource_hashes: [sha256:cd]\n---\nSee [[{name}|timeouts]].\n",
    )
    mei.write("wiki/index.md", "---\ntype: index\n---\n- [[refunds]]\n- My salary\n")
    preview = mei.teams.preview("kind:wiki")
    files = preview.files
    assert "docs/refunds.md" in files[f"wiki/{name}.md"] and "source" not in files["wiki/refunds.md"]
    assert preview.findings == []
    assert files.keys() == {f"wiki/{name}.md", "wiki/refunds.md"} and f"[[{name}|timeouts]]" in files["wiki/refunds.md"]


def test_a_quote_that_was_held_back_stays_home_when_sharing_again(team):
    asha = team.asha
    asha.write("memory/atoms/a.md", f"---\nid: atom-1\nevidence: that wretched vendor\n---\n{TEXT}\n")
    asha.teams.accept(asha.teams.share("atom-1", evidence=False).id)
    asha.memory.edit("atom-1", "Kept for 90 days.")
    asha.teams.share("atom-1")
    assert (
        b"wretched" not in team.everything() and "wretched" in asha.teams.preview("atom-1", evidence=True).description
    )


def test_what_must_not_leave_is_refused_and_nothing_is_sent(team, chat):
    team.push({"memory/atoms/a.md": team.atom("atom-a", TEXT)})
    mei = team.mei
    mei.memory.import_(chat("monday", "hello"))
    mei.write("skills/x/run.sh", f"export T={TOKEN}")
    mei.write("skills/y/run.sh", f"connect {RANDOM}")
    refused = {
        "memory/atoms/token.md": (f"Use {TOKEN} to deploy.", "secret"),
        "memory/atoms/quote.md": (f"---\nevidence: {'so ' * 88}{TOKEN}\n---\nDeploy.", "secret"),
        "skills/x/SKILL.md": ("---\nname: x\ndescription: X\n---\nRun it.", "secret"),
        "memory/atoms/said.md": ("The password for staging is Walnut" + "4821.", "secret"),
        "memory/atoms/random.md": (f"The gateway wants {RANDOM}.", "not a secret"),
        "skills/y/SKILL.md": ("---\nname: y\ndescription: Y\n---\nRun it.", "not a secret"),
        "memory/atoms/hidden.md": ("Deploy\u200b now.", "hidden-text"),
        "memory/atoms/draft.md": ("---\nstatus: draft\n---\nMaybe.", "approve"),
        "memory/atoms/gone.md": ("---\nstatus: deprecated\n---\nOnce.", "deprecated"),
        "memory/atoms/clash.md": ("---\nid: atom-a\n---\nMine.", "is taken"),
        "memory/scenarios/all.md": ("# All", "private atoms"),
        "memory/2026-02-03.md": ("# Day", "stays home"),
        "MEMORY.md": ("# Me", "stays home"),
    }
    for path, (content, _) in refused.items():
        mei.write(path, content)
    for path, (_, reason) in refused.items():
        result = mei("share", path, "--yes")
        assert result.code == 1 and reason in result.err and TOKEN not in result.out + result.err, path
    assert "nothing of yours" in mei("share", "kind:session", "--yes").err
    fine = mei.memory.remember("Deploys freeze on Fridays.").id
    for options in ({"visibility": "private"}, {"visibility": "restricted"}, {"acl": ["ravi"]}):
        with pytest.raises(UsageError):
            mei.teams.preview(fine, **options)
    assert "user:nobody" in mei("share", fine, "--acl", "user:nobody", "--yes").err
    assert team.branches() == ["main"] and "shared" not in mei.memory.show(fine).fields
