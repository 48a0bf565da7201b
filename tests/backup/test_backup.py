"""What goes to the remote, which remotes are refused, and what a person is told when it fails."""

import shutil

import pytest

from agentmem_cli import Memory
from agentmem_cli.errors import AgentmemError
from agentmem_cli.workspace import background
from tests.capture.test_notes import save

FACT = "The export job runs at 03:00."
TOKEN = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"


def test_it_says_what_will_go_and_sends_nothing_until_that_is_confirmed(memory, remote, cli, chat, git, write):
    memory.remember(FACT)
    memory.import_(chat("monday", "Where is the zebra?"))
    write(".env", "COLOUR=blue\n")
    asked = cli("backup", remote)
    assert asked.code == 2
    for words in ("atom 1", "Conversations stay on this machine (1 now)", ".env", "only you can read", "--yes"):
        assert words in asked.err
    assert not git(remote, "for-each-ref")
    assert "no backup yet" in cli("backup").err

    assert cli("backup", remote, "--yes").code == 0
    names = git(remote, "ls-tree", "-r", "--name-only", "HEAD")
    assert "memory/atoms/" in names
    assert "sessions" not in names
    assert ".env" not in names
    assert cli("status", "--json").json["backup"]["problems"] == []

    assert cli("backup", "--conversations").code == 2
    [session] = cli("backup", "--conversations", "--yes", "--json").json["sent"]
    assert cli("init", "other", "--from", remote).code == 0
    other = Memory.open("other")
    assert (other.user, other.search("zebra")[0].path, other.search("export")[0].text) == ("asha", session, FACT)
    assert not git(other.root, "status", "--porcelain")
    assert "is a workspace already" in cli("init", "other", "--from", remote).err

    cli("backup", "--stop")
    assert cli("status", "--json").json["backup"] is None


def test_the_ledger_is_not_counted_among_the_files_that_were_sent(laptop, cli, tell):
    laptop.backup.run()
    tell(laptop, "Where is the zebra?")
    assert "Sent 0 files and 1 record of what was distilled" in cli("backup").err


def test_a_teams_remote_and_the_codes_are_refused(memory, remote, cli, project, git, tmp_path, monkeypatch):
    def refusal(url):
        result = cli("backup", url, "--yes")
        assert (result.code, memory.backup.status()) == (1, None)
        return result.err

    memory.teams.create("payments", str(remote))
    assert "the team payments's repository" in refusal(f"file://{remote}/")
    assert "a team's repository" in refusal(shutil.copytree(remote, tmp_path / "not-joined.git"))
    code = project()
    git(code, "commit", "--allow-empty", "-m", "Start")
    git(tmp_path, "clone", "--bare", code, "unknown.git")
    assert "something other than a backup" in refusal(tmp_path / "unknown.git")
    git(tmp_path, "init", "--bare", "fork.git")
    git(code, "remote", "add", "fork", "../../fork.git")
    monkeypatch.chdir(code)
    assert "a project's repository" in refusal(tmp_path / "fork.git")
    assert not git(tmp_path / "fork.git", "for-each-ref")
    monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "file")  # so that a failure of this test reaches no host
    assert "a project's repository" in refusal("https://git.example.com/Shop/payments")


def test_only_the_owner_backs_up_and_only_to_their_own_backup(laptop, remote, cli, tmp_path):
    laptop.backup.run()
    assert "an agent cannot" in cli("--agent", "bot", "backup", remote, "--yes").err
    assert "only asha" in cli("--user", "ravi", "backup").err
    with pytest.raises(AgentmemError, match="is asha's backup"):
        Memory.init(tmp_path / "ravis", "ravi").backup.set(str(remote))


def test_a_file_with_a_secret_stays_and_the_rest_goes(laptop, remote, cli, write, git, everything_in):
    write("notes/ci.md", f"# CI\n\nThe token is {TOKEN}\n")
    git(laptop.root, "add", ".")
    git(laptop.root, "commit", "-m", "By hand")
    laptop.remember(FACT)
    result = cli("backup")
    assert (result.code, "notes/ci.md:3 holds what looks like a secret" in result.err) == (1, True)
    assert TOKEN not in result.err
    assert "notes/ci.md:3" in cli("status").out
    write("notes/ci.md", "# CI\n\nThe token is in the vault.\n")
    assert cli("backup", "--json").json["sent"] == ["notes/ci.md"]
    assert FACT in everything_in(remote)
    assert TOKEN not in everything_in(remote)


def test_an_unreachable_remote_and_an_unfinished_merge_are_explained(laptop, remote, cli, git, everything_in):
    laptop.remember(FACT)
    away = remote.rename(remote.with_name("away"))
    result = cli("backup")
    assert (result.code, f"cannot reach {remote}" in result.err) == (1, True)
    [finding] = [finding for finding in laptop.live.clients.doctor() if finding.check == "backup"]
    assert (finding.status, "cannot reach" in finding.message) == ("warning", True)
    away.rename(remote)
    save(laptop.root / ".git/MERGE_HEAD", git(laptop.root, "rev-parse", "HEAD"))
    assert "a merge or rebase is unfinished" in cli("backup").err
    (laptop.root / ".git/MERGE_HEAD").unlink()
    assert cli("backup").code == 0
    assert FACT in everything_in(remote)
    assert laptop.backup.status().problems == []


def test_an_accident_on_either_side_deletes_nothing_on_the_other(laptop, remote, cli, write, git):
    laptop.backup.run()
    early = git(remote, "rev-parse", "HEAD")
    notes = [write(f"notes/{number}.md", f"Note {number}\n") for number in range(25)]
    laptop.backup.run()
    git(remote, "update-ref", "HEAD", early)
    assert len(laptop.backup.run().sent) == 25
    assert all(note.exists() for note in notes)
    shutil.rmtree(laptop.root / "notes")
    assert "25 of the backup's 28 files are missing here" in cli("backup").err
    assert len(cli("backup", "--yes", "--json").json["sent"]) == 25


def test_an_adopted_folder_keeps_its_own_git_and_takes_no_dot_files(remote, git, tmp_path):
    git(tmp_path, "init", "vault")
    save(tmp_path / "vault/.gitignore", "private/\n")
    save(tmp_path / "vault/private/diary.md", "Dear diary\n")
    save(tmp_path / "vault/skills/ship/run.sh", "#!/bin/sh\n").chmod(0o755)
    vault = Memory.init(tmp_path / "vault", "asha")
    vault.backup.set(str(remote))
    assert not [path for path in vault.backup.run().sent if "diary" in path]
    git(tmp_path, "clone", remote, "by-hand")
    for path in (".claude/settings.json", "teams/x/team.yaml", "private/diary.md", "notes/new.md"):
        save(tmp_path / "by-hand" / path, "From the remote\n")
    save(tmp_path / "by-hand/agentmem.yaml", "format: 1\nowner: asha\ncommit: always\nbudgets: {wake: 99}\n")
    git(tmp_path / "by-hand", "add", "--force", ".")
    git(tmp_path / "by-hand", "commit", "-m", "By hand")
    git(tmp_path / "by-hand", "push")
    report = vault.backup.run()
    assert (report.received, report.sent) == (["agentmem.yaml", "notes/new.md"], ["agentmem.yaml"])
    assert list(report.left_out.values()) == [[".claude/settings.json", "private/diary.md", "teams/x/team.yaml"]]
    assert (vault.root / "private/diary.md").read_text() == "Dear diary\n"
    settings = Memory.open(vault.root).workspace.config
    assert (settings.commit, settings.budgets["wake"]) == ("never", 99)
    assert not git(vault.root, "for-each-ref")
    assert (Memory.from_backup(str(remote), "new").root / "skills/ship/run.sh").stat().st_mode & 0o100


def test_an_agents_work_starts_a_run_now_and_then_and_at_its_end(laptop, remote, cli, monkeypatch, everything_in):
    started = []
    monkeypatch.setattr(background, "start", lambda _actor, *command: started.append(command))
    agent = laptop.as_(agent="default")
    agent.remember(FACT)
    for _ in range(2):
        agent.wake()
    assert started.count(("backup", "--background")) == 1
    agent.live.end("monday")
    monkeypatch.setenv("AGENTMEM_BACKUP_MINUTES", "0")
    agent.live.end("tuesday")
    assert started.count(("backup", "--background")) == 2
    assert cli("--agent", "default", "backup", "--background").code == 0
    assert FACT in everything_in(remote)
