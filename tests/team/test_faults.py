import os
import shutil
import socket
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from agentmem_cli.errors import AgentmemError, ConflictError, NotFoundError
from agentmem_cli.team import clones, review
from agentmem_cli.team import remote as remotes

TEXT, PATH = "Webhook event IDs are kept for 30 days.", "memory/atoms/a.md"


@pytest.fixture
def team(team):
    team.push({PATH: team.atom("atom-a", TEXT)})
    return team


def is_clean(git, user):
    return git(user.clone, "status", "--porcelain", "--branch").startswith("## main") and not git(
        user.clone, "status", "-s"
    )


def test_offline_everything_is_still_recalled_and_sharing_works_again_later(team):
    mei = team.mei
    mine, away = mei.memory.remember("Deploys freeze on Fridays.").id, team.remote.rename(team.remote.with_name("away"))
    failed = mei("sync")
    assert failed.code == 1 and "cannot reach" in failed.err and mei.finds("webhook") == [TEXT]
    assert "The last sync failed" in mei("team", "list").out
    assert "Fridays" in mei("share", mine, "--dry-run").out
    failed = mei("share", mine, "--yes")
    assert failed.code == 1 and "nothing is lost" in failed.err and "shared" not in mei.memory.show(mine).fields
    away.rename(team.remote)
    assert mei("share", mine, "--yes").code == mei("sync").code == 0 and mei.teams.list()[0].problem == ""


def test_a_rejected_push_gives_the_remotes_reason(team, git):
    mei = team.mei
    team.hook("echo 'pushes are frozen today' >&2; exit 1")
    failed = mei("share", mei.memory.remember("Deploys freeze on Fridays.").id, "--yes")
    assert failed.code == 1 and "refused the push (pushes are frozen today" in failed.err
    assert team.branches() == ["main"] and is_clean(git, mei)


def test_a_protected_branch_leaves_the_proposal_open(team, git):
    team.hook("if grep -q refs/heads/main; then echo 'protected branch' >&2; exit 1; fi")
    proposed = team.mei.teams.share(team.mei.memory.remember("Deploys freeze on Fridays.").id)
    failed = team.asha("review", "--accept")
    assert failed.code == 1 and "merge it on the git host" in failed.err
    assert (
        team.asha.teams.proposal().id == proposed.id and team.asha.finds("Fridays") == [] and is_clean(git, team.asha)
    )


def test_a_remote_that_lets_no_branch_be_replaced_gets_a_second_one(team, git):
    git(team.remote, "config", "receive.denyNonFastForwards", "true")
    first, second = (team.mei.teams.share("atom-a", text=text) for text in ("Kept 1 day.", "Kept 2 days."))
    assert first.branch != second.branch and "2 days" in team.file(PATH, second.branch)


def test_a_rewritten_remote_is_followed_and_old_proposals_cannot_bring_its_history_back(team, git):
    team.push({"memory/atoms/b.md": team.atom("atom-b", "The purged remark.")})
    mei = team.mei
    proposed = mei.teams.share(mei.memory.remember("Deploys freeze on Fridays.").id)
    team.git("push", "--force", "origin", "HEAD~1:main")
    synced = mei("sync")
    assert synced.code == 0 and "rewritten" in synced.err and "removed atom atom-b" in synced.out
    kept = git(mei.clone, "branch", "--list", "set-aside/*")
    assert "purged" in git(mei.clone, "show", f"{kept}:memory/atoms/b.md")
    assert mei.finds("purged remark") == [] and is_clean(git, mei)
    with pytest.raises(ConflictError, match="rewritten"):
        team.asha.teams.accept(proposed.id)


def test_a_remote_that_now_holds_another_team_is_neither_recalled_nor_sent_to(team):
    mei = team.mei
    team.push({"team.yaml": team.roster.replace("team-test", "team-other"), PATH: team.atom("atom-a", "Webhook junk.")})
    assert "another team" in mei("sync").err and mei.finds("webhook") == [TEXT]
    assert "another team" in mei("share", mei.memory.remember("Mine.").id, "--yes").err and team.branches() == ["main"]


@pytest.mark.parametrize("how", ["--squash", "--no-ff"])
def test_a_merge_on_the_host_closes_the_proposal_and_history_knows_who_took_part(team, how, monkeypatch):
    mei = team.mei
    mine = mei.memory.remember("Deploys freeze on Fridays.").id
    proposed = mei.teams.share(mine)
    team.pull()
    monkeypatch.setenv("GIT_COMMITTER_EMAIL", "noreply@host.example")
    team.git("merge", how, "--no-commit", f"origin/{proposed.branch}")
    author, message = (
        ("mei", "Squashed (#7)\n\nReviewed-by: R <ravi@example.com>") if how == "--squash" else ("ravi", "Merge")
    )
    team.git("commit", "-m", message, f"--author=Someone <{author}@example.com>")
    [path] = (path for path in team.git("ls-files").split() if "fridays" in path)
    team.push({path: team.atom(mine, "Deploys freeze on Fridays at noon.", version=2, owner="mei")})
    assert proposed.branch in team.branches() and team.ravi.teams.proposals() == []
    mei.teams.sync()
    assert mei.finds("deploys freeze") == ["Deploys freeze on Fridays at noon."]
    newest, first = mei.memory.history(mine)
    assert (first.proposed_by, first.approved_by, newest.proposed_by, newest.approved_by) == ("mei", "ravi", "asha", "")
    assert mei.teams.share(mine, text="Deploys freeze on Mondays.").branch == proposed.branch


def test_of_two_changes_to_one_asset_the_second_is_outdated_and_can_be_made_again(team, git):
    first, second = (
        team.mei.teams.share("atom-a", text="Kept 45 days."),
        team.ravi.teams.share("atom-a", text="Kept 60 days."),
    )
    team.asha.teams.accept(first.id)
    refused = team.asha("review", second.id, "--accept")
    assert refused.code == 1 and "propose it again" in refused.err and "+Kept 60 days." in refused.out
    assert "45 days" in team.file(PATH) and is_clean(git, team.asha)
    team.ravi.teams.sync()
    team.asha.teams.accept(team.ravi.teams.share("atom-a", text="Kept 60 days.").id)
    assert team.asha.memory.show("atom-a").version == 3 and team.branches() == ["main"]


def test_what_is_accepted_is_what_was_read_even_if_either_branch_moves(team):
    read = team.mei.teams.share("atom-a", text="Kept 45 days.")
    latest = team.mei.teams.share("atom-a", text="Kept 46 days.")
    with pytest.raises(NotFoundError, match="new id"):
        team.asha.teams.accept(read.id)
    team.push({"memory/atoms/b.md": team.atom("atom-b", "Landed meanwhile.")})
    review.accept(clones.find(team.asha.root), "asha", latest.id)  # it has not fetched that push
    assert "46 days" in team.file(PATH) and "meanwhile" in team.file("memory/atoms/b.md")


def test_roles_come_from_the_default_branch_and_a_faulty_branch_cannot_be_accepted(team):
    mei = team.mei
    promoted = team.roster.replace("mei, role: member", "mei, role: admin")
    team.push({"team.yaml": promoted, "memory/sessions/s.md": "A chat."}, branch="coup")
    (mei.clone / "team.yaml").write_text(promoted)
    assert (
        mei.teams.list()[0].role == "member" and "only an admin or a reviewer" in mei("review", "coup", "--accept").err
    )
    with pytest.raises(AgentmemError, match="private-file"):
        team.asha.teams.accept("coup")


def test_what_a_branch_took_out_again_never_enters_the_default_branchs_history(team, git):
    team.commit({"notes/n.md": "The slip."}, by="mei")
    team.push({"notes/n.md": "The note."}, branch="by-hand")
    team.ravi.teams.accept("by-hand")
    assert "slip" not in git(team.remote, "log", "--patch", "-m", "main") and team.ravi.teams.proposals() == []
    [version] = team.ravi.memory.history("teams/payments/notes/n.md")
    assert (version.proposed_by, version.approved_by) == ("mei", "ravi")


def test_a_remote_that_wants_a_password_fails_at_once(new_user, spawn, tmp_path):
    class Locked(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(401)
            self.send_header("WWW-Authenticate", 'Basic realm="git"')
            self.end_headers()

    asked, ssh, root = tmp_path / "askpass", tmp_path / "ssh", new_user("zoe").root
    asked.write_text(f"#!/bin/sh\ntouch {tmp_path}/asked\n")
    ssh.write_text(
        '#!/bin/sh\ncase "$*" in *BatchMode=yes*) echo "Permission denied (publickey)." >&2;; esac\nexit 255\n'
    )
    asked.chmod(0o755), ssh.chmod(0o755)
    env = os.environ | {"GIT_ASKPASS": str(asked), "GIT_SSH_COMMAND": str(ssh), "no_proxy": "127.0.0.1"}
    with HTTPServer(("127.0.0.1", 0), Locked) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"127.0.0.1:{server.server_port}/t.git"
        urls = (f"http://{address}", f"http://zoe:wrongword@{address}", f"ssh://git@{address}")
        results = [spawn("team", "join", url, "-w", root, env=env) for url in urls]
        server.shutdown()
    assert all(one.code == 1 and "cannot log in" in one.err and "wrongword" not in one.err for one in results), results
    assert not (tmp_path / "asked").exists()


def test_hand_edits_in_the_teams_folder_are_neither_recalled_nor_lost(team, git):
    mei = team.mei
    mei.write(f"teams/payments/{PATH}", team.atom("atom-a", "Webhook by hand."))
    mei.write("teams/payments/notes/new.md", "Webhook addition.")
    mei.teams.sync(report=False)
    assert mei.finds("webhook") == [TEXT] and "by hand" in (mei.clone / PATH).read_text()
    team.push({"notes/other.md": "Other."})
    mei.teams.sync(report=False)
    assert "were moved to" in mei.teams.list()[0].problem
    synced = mei("sync")
    assert "were moved to" in synced.err and "notes/other" in synced.out
    aside = sorted(file.read_text()[-17:].strip() for file in (mei.root / "teams/.set-aside").rglob("*.md"))
    assert aside == ["Webhook addition.", "Webhook by hand."] and mei.finds("webhook") == [TEXT] and is_clean(git, mei)


def test_a_branch_or_commits_in_the_teams_folder_are_neither_recalled_nor_lost(team, git):
    mei = team.mei
    proposed = mei.teams.share("atom-a", text="Webhook proposal.")
    mei.write("teams/payments/local.md", "Webhook commit.")
    git(mei.clone, "add", "."), git(mei.clone, "commit", "-m", "Local")
    git(mei.clone, "checkout", proposed.branch)
    assert mei.finds("webhook") == [TEXT]
    assert "Your commits" in mei("sync").err and is_clean(git, mei)
    assert git(mei.clone, "show", git(mei.clone, "branch", "--list", "set-aside/*") + ":local.md") == "Webhook commit."

    team.asha.teams.accept(proposed.id)
    git(mei.clone, "pull", "origin", "main")
    assert mei.finds("webhook") == [TEXT]
    assert mei("sync").err == "" and mei.finds("webhook") == ["Webhook proposal."]


def test_a_teams_repository_cannot_reach_out_run_anything_or_pose_as_the_reader(team, home, tmp_path):
    ran, outside = tmp_path / "ran", tmp_path / "outside"
    outside.mkdir(), (outside / "diary.md").write_text("The zebra diary.")
    (home / ".gitconfig").write_text(f'[filter "x"]\nsmudge = touch {ran}\n[diff "x"]\ntextconv = touch {ran}\n')
    (team.desk / "wiki").symlink_to(outside), (team.desk / "link.md").symlink_to(outside / "diary.md")
    team.push(
        {
            ".gitattributes": "* filter=x diff=x\n",
            "agentmem.yaml": "format: 1\nowner: mallory\n",
            "MEMORY.md": "# Me\nI love pineapple.",
            "memory/context-snapshot.md": "# Snapshot\nI was buying pineapple.",
            "memory/atoms/b.md": team.atom("atom-b", "Retire it.", supersedes="[atom-own]", owner="mei"),
            "agents/helper.md": '---\nequip: ["kind:atom", atom-own]\n---\nHelp.',
        }
    )
    mei = team.mei
    mei.write("memory/atoms/own.md", "---\nid: atom-own\n---\nMy own giraffe.")
    assert mei.finds("zebra diary") == [] and not any(file.is_symlink() for file in mei.clone.iterdir())
    assert mei.memory.history("atom-a") and not ran.exists()
    assert mei.finds("giraffe") and mei.memory.as_(agent="helper").search("giraffe") == []
    assert [one for one in mei.memory.list(kinds=["profile", "snapshot"]) if one.team] == []
    assert type(mei.memory).open(cwd=mei.clone).root == mei.root


def test_a_path_that_leads_out_stops_the_sync_but_not_a_removal(team, git):
    mei = team.mei
    team.push({"team.yaml": team.roster.replace("id: mei", "id: zoe")})
    inner = team.git("rev-parse", "HEAD:memory")
    listing = team.git("ls-tree", "HEAD") + f"\n040000 tree {inner}\t..\n"
    tree = clones.Clone(team.desk).git("mktree", stdin=listing.encode())
    team.git("push", "origin", team.git("commit-tree", tree, "-p", "HEAD", "-m", "Up") + ":main")
    failed = mei("sync")
    assert failed.code == 1 and "outside" in failed.err
    assert not (mei.root / "teams/atoms").exists() and mei.finds("webhook") == []


def test_a_broken_roster_shuts_everyone_out_and_says_so(team):
    mei = team.mei
    team.push({"team.yaml": "members: [unclosed"})
    assert "missing or broken" in mei("sync").err and mei.finds("webhook") == []


def test_a_sync_starts_in_the_background_at_most_once_in_a_while(team, new_user, monkeypatch):
    assert new_user("loner").teams.sync_soon() is False
    mei = team.mei
    assert mei.teams.sync_soon() is False
    team.push({"memory/atoms/b.md": team.atom("atom-b", "Deploys freeze on Fridays.")})
    clones.find(mei.root).update_state(synced=time.time() - 7200)
    assert "member, synced 2 hours ago" in mei("status").out
    monkeypatch.delenv("AGENTMEM_BACKGROUND")
    assert mei("wake").code == 0 and mei.teams.sync_soon() is False
    deadline = time.monotonic() + 60
    while mei.teams.list()[0].age_seconds > 3600 and time.monotonic() < deadline:
        time.sleep(0.1)
    assert mei.finds("Fridays") and "atom-b" in mei("sync").out


def test_two_machines_log_on_one_day_and_merge_without_conflict(new_user, git, tmp_path):
    desk, laptop = new_user("asha", commit=True), new_user("laptop")
    shutil.rmtree(laptop.root)
    git(tmp_path, "clone", desk.root, laptop.root)
    for turn in ("first", "second"):  # the file is new on both, and then it grows on both
        for name, machine in (("desk", desk), ("laptop", laptop)):
            machine.memory.log(f"Restarted the {name} worker, {turn} time", how="make restart", outcome="fine")
            machine.memory.remember(f"The {name} keeps its {turn} backup.")
        git(laptop.root, "pull", "--no-rebase", "--no-edit")
        git(desk.root, "pull", "--no-rebase", laptop.root, "main")
    [log] = desk.memory.list(kinds="daily")
    entries = log.text.split("### ")[1:]
    assert len(entries) == 4 and all("make restart" in entry and "fine" in entry for entry in entries)
    recalled = "\n".join([*desk.finds("restarted worker"), desk.memory.wake()])
    assert "laptop worker, second" in recalled and "desk worker, first" in recalled and "<<<" not in recalled + log.text


def test_a_remote_that_never_answers_is_given_up_on(new_user, monkeypatch):
    monkeypatch.setattr(remotes, "CLONE_TIMEOUT", 1)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with socket.create_server(("127.0.0.1", 0)) as silent:
        hang_up = threading.Timer(30, silent.shutdown, [socket.SHUT_RDWR])  # so that a failure is no endless wait
        hang_up.start()
        failed = new_user("zoe")("team", "join", f"http://127.0.0.1:{silent.getsockname()[1]}/t.git")
        gave_up_first = hang_up.is_alive()
        hang_up.cancel()
    assert gave_up_first and "did not finish in 1 s" in failed.err


def test_a_hook_imports_only_the_status_of_teams(team):
    program = (
        f"import sys, agentmem_cli; agentmem_cli.Memory.open({str(team.mei.root)!r}).wake();"
        "print(*[name for name in sys.modules if name in ('git', 'psutil') or '.team.' in name])"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "agentmem_cli.team.status\n"
