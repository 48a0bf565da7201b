"""Two machines that both distill, edit, forget and purge end up the same, with no git conflict."""

import shutil

import pytest

from agentmem_cli import Memory
from agentmem_cli.backup import contents
from agentmem_cli.backup.store import Store
from agentmem_cli.distill import two_machines
from agentmem_cli.errors import AgentmemError
from tests.capture.test_notes import save

FRIDAYS = "We never deploy payments on Fridays."
PNPM = "Always use pnpm for the storefront."
BATCHES = "The export job must always use batches of {} rows."
RETRIES = "The webhook worker must always retry {} times."


def files_of(machine):
    paths = [path for path in contents.listing(machine.root).paths if not path.startswith(contents.SESSIONS)]
    return {path: (machine.root / path).read_bytes() for path in paths}


def exchange(first, second):
    """Gives the report of the one that had to merge."""
    first.backup.run()
    report = second.backup.run()
    first.backup.run()
    assert files_of(first) == files_of(second)
    assert not first.problems()
    return report


def disagreements(machine):
    items = [item for item in machine.inbox.items() if item.kind == "conflict"]
    return sorted(sorted(asset.text.strip() for asset in (item.asset, *item.others)) for item in items)


def replace_in(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


@pytest.fixture(params=["backup", "pull --no-rebase", "pull --rebase"])
def joined(request, memory, git, tmp_path):
    """Start a second machine, and give it with a function that brings its work to the first."""

    def joined():
        if request.param == "backup":
            desktop = request.getfixturevalue("second_machine")()
            return desktop, lambda: exchange(desktop, memory)
        git(tmp_path, "clone", memory.root, "desktop")
        desktop = Memory.init(tmp_path / "desktop")
        return desktop, lambda: (git(memory.root, *request.param.split(), desktop.root, "main"), memory.distill())

    return joined


def test_a_repeated_fact_is_one_atom_and_different_values_reach_the_inbox(memory, joined, tell, git):
    tell(memory, FRIDAYS, BATCHES.format(500))
    desktop, bring = joined()
    tell(desktop, FRIDAYS, PNPM, "From now on: " + BATCHES.format(900), RETRIES.format(3))
    tell(memory, FRIDAYS, PNPM, "From now on: " + BATCHES.format(700), RETRIES.format(5))
    for machine in (memory, desktop):
        machine.log(f"Worked on the {machine.root.name}")
    bring()

    assert not git(memory.root, "status", "--porcelain")
    atoms = memory.list(kinds="atom", all=True)
    assert [len(atom.sources) for atom in atoms if "Fridays" in atom.text] == [3]
    assert [len(atom.sources) for atom in atoms if "pnpm" in atom.text] == [2]
    [batches, retries] = disagreements(memory)
    assert ("700" in batches[0], "900" in batches[1]) == (True, True)
    assert retries == [RETRIES.format(3), RETRIES.format(5)]
    profile = (memory.root / "MEMORY.md").read_text()
    assert [profile.count(words) for words in ("agentmem:begin", "pnpm", "Fridays", "500", "<<<")] == [1, 1, 1, 0, 0]
    [log] = memory.list(kinds="daily")
    assert [log.text.count(f"Worked on the {name}") for name in ("agentmem", "desktop")] == [1, 1]

    for item in memory.inbox.items():
        memory.inbox.settle(item.id, "keep")
    memory.distill()
    assert disagreements(memory) == []


def test_the_same_words_with_other_options_are_one_atom_or_an_inbox_item(laptop, second_machine):
    npm, yarn, ends = {"commands": ["npm *"]}, {"commands": ["yarn *"]}, {"expires": "2099-01-01"}
    deny, ask = {"guard": "deny"}, {"guard": "ask"}
    joinable = {FRIDAYS: (ends, {"pinned": True, "type": "decision"}), PNPM: (npm | deny, yarn | deny)}
    clashing = {
        "Amounts are whole cents.": (ends, {"expires": "2098-01-01"}),
        "Lockfiles are written by the bot.": (npm | deny, yarn | ask),
        "Packages come from our mirror.": (npm | deny, ends),
        "Installs need the office network.": (npm | deny, yarn),
        "Migrations stay as merged.": ({"paths": ["db/**"]} | deny, {"paths": ["*.sql", "!db/new.sql"]} | deny),
    }
    desktop = second_machine()
    for text, (here, there) in (joinable | clashing).items():
        laptop.remember(text, **here)
        desktop.remember(text, **there)
    assert exchange(laptop, desktop).repeats == 2

    atoms = {atom.text.strip(): atom for atom in laptop.list(kinds="atom")}
    assert (atoms[FRIDAYS].expires, atoms[FRIDAYS].pinned, atoms[FRIDAYS].type) == ("2099-01-01", True, "decision")
    assert (sorted(atoms[PNPM].fields["when"]["commands"]), atoms[PNPM].fields["guard"]) == (
        ["npm *", "yarn *"],
        "deny",
    )
    assert disagreements(laptop) == [[text, text] for text in sorted(clashing)]
    for item in laptop.inbox.items():
        assert "different settings" in item.reason
        laptop.inbox.settle(item.id, "keep")
    assert sum("guard" in atom.fields for atom in laptop.list(kinds="atom")) == 7 and not laptop.inbox.items()


def test_hand_edits_on_both_sides_are_merged_or_both_kept(laptop, second_machine, write):
    write("notes/deploy.md", "# Deploy\n\nUse the blue cluster.\n")
    write("notes/old.md", "Old\n")
    write("notes/edited.md", "Old\n")
    atom = laptop.remember(BATCHES.format(500))
    desktop = second_machine()
    for machine, colour, size in ((laptop, "green", "700"), (desktop, "red", "900")):
        replace_in(machine.root / "notes/deploy.md", "blue", colour)
        replace_in(machine.root / atom.path, "batches of 500", f"batches of {size}")
        with (machine.root / "MEMORY.md").open("a") as profile:
            profile.write(f"- I like {colour}.\n")
        machine.remember(FRIDAYS)
    for name in ("old", "edited"):
        (laptop.root / f"notes/{name}.md").unlink()
    replace_in(desktop.root / "notes/edited.md", "Old", "New")

    report = exchange(laptop, desktop)
    assert (report.conflicts, report.repeats) == ([atom.path, "notes/deploy.md"], 1)
    assert (laptop.root / "MEMORY.md").read_text().count("- I like") == 2
    assert sorted(file.name for file in laptop.root.glob("notes/*.md")) == ["deploy.md", "edited.md"]
    assert "red" in laptop.show("notes/deploy.md").text
    [draft] = [item for item in laptop.inbox.items() if item.kind == "draft"]
    assert ("notes/deploy.md" in draft.reason, "green cluster" in draft.asset.text) == (True, True)
    assert disagreements(laptop) == [[BATCHES.format(700), BATCHES.format(900)]]


@pytest.mark.parametrize("first_to_run", ["file", "folder"])
@pytest.mark.parametrize("name", ["todo", "notes/todo.md"])
def test_a_file_and_a_folder_of_one_name_are_both_kept(laptop, second_machine, git, name, first_to_run):
    desktop = second_machine()
    save(laptop.root / name, "precious\n")
    save(desktop.root / name / "deep/y.md", "y\n")
    first, second = (laptop, desktop) if first_to_run == "file" else (desktop, laptop)
    first.backup.run()
    for machine in (second, first):
        report = machine.backup.run()
        assert (len(report.conflicts), report.left_out) == (1, {})
        assert (machine.root / name / "deep/y.md").read_text() == "y\n"
        [item] = machine.inbox.items()
        assert (machine.root / item.reason.split()[-1]).read_text() == "precious\n"
    assert files_of(laptop) == files_of(desktop) and not second.backup.run().received


def test_a_file_becomes_a_folder_and_back_in_one_run_even_after_a_failed_one(laptop, second_machine, git, monkeypatch):
    todo = save(laptop.root / "todo", "one\n")
    desktop = second_machine()

    def follow():
        before = files_of(desktop)
        laptop.backup.run()
        with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
            patch.setattr(two_machines, "reconcile", lambda *_: 1 / 0)
            desktop.backup.run()
        assert files_of(desktop) == before
        report = desktop.backup.run()
        assert (report.conflicts, report.left_out, files_of(desktop)) == ([], {}, files_of(laptop))
        assert not git(desktop.root, "status", "--porcelain")

    todo.unlink()
    save(todo / "deep/y.md", "y\n")
    follow()
    shutil.rmtree(todo)
    save(todo, "two\n")
    follow()


def test_a_file_never_replaces_a_folder_that_was_not_received(laptop, remote, git, tmp_path):
    laptop.backup.run()
    git(tmp_path, "clone", remote, "by-hand")
    save(tmp_path / "by-hand/todo/.env", "A=1\n")
    for command in ("add .", "commit -m Add", "push"):
        git(tmp_path / "by-hand", *command.split())
    save(laptop.root / "todo", "precious\n")
    assert "todo would replace" in laptop.backup.run().held_back[0]
    assert git(remote, "show", "HEAD:todo/.env") == "A=1" and (laptop.root / "todo").is_file()


def test_a_workspace_that_was_started_apart_joins_the_backup(laptop, remote, tell, tmp_path, write):
    write("MEMORY.md", "# Me\n\nI work on payments.\n")
    tell(laptop, FRIDAYS, RETRIES.format(3))
    desktop = Memory.init(tmp_path / "desktop", "asha")
    tell(desktop, FRIDAYS, PNPM)
    for machine, day, title in ((laptop, 3, "build"), (desktop, 4, "check-types")):
        for name, file in (("a", "install"), ("b", title)):  # one has the same file on both, and one has not
            head = f"id: procedure-{name}\nstatus: draft\ndate: 2026-02-0{day}\nsources: [chat-{day}.md#m1]"
            save(machine.root / f"memory/procedures/{file}-{name}.md", f"---\n{head}\n---\nSteps of day {day}.\n")
    desktop.backup.set(str(remote))
    report = exchange(laptop, desktop)
    assert (report.repeats, report.conflicts) == (1, [])
    procedures = laptop.list(kinds="procedure", all=True)
    assert [(one.text.strip(), len(one.sources)) for one in procedures] == [("Steps of day 3.", 2)] * 2
    profile = (laptop.root / "MEMORY.md").read_text()
    assert [profile.count(words) for words in ("I work on", "Fridays", "pnpm", "retry")] == [1, 1, 1, 1]


def test_what_is_forgotten_on_one_machine_goes_from_the_other(laptop, second_machine, tell):
    tell(laptop, FRIDAYS)
    desktop = second_machine()
    tell(desktop, FRIDAYS, PNPM)  # it edits one atom, and makes a twin of one that it has never seen
    tell(laptop, PNPM)
    for atom in laptop.list(kinds="atom"):
        laptop.forget(atom.id)
    exchange(laptop, desktop)
    assert not desktop.list(kinds="atom", all=True)
    assert not desktop.search("Fridays pnpm", all=True)


def test_a_purge_reaches_the_remote_and_the_other_machine(laptop, second_machine, remote, write, git, everything_in):
    atom = laptop.remember("The staging door opens with plumtree9x7k2.")
    write("notes/door.md", "Say mellon-friend, and enter.\n")
    write("notes/keys.md", "Under the mat.\n")
    desktop = second_machine()
    desktop.log("Tried plumtree9x7k2, and then mellon-friend")
    desktop.remember(FRIDAYS)
    laptop.purge(atom.id, words=["mellon-friend", "never-backed-up"])
    laptop.purge("notes/keys.md")
    write("notes/keys.md", "Ask at the desk.\n")
    git(remote, "config", "receive.denyNonFastForwards", "true")
    with pytest.raises(AgentmemError, match="up to date, but its history still holds what was purged"):
        laptop.backup.run()
    git(remote, "config", "receive.denyNonFastForwards", "false")
    report = exchange(laptop, desktop)
    assert "purged words that the backup did not hold" in report.notes[0]
    assert not desktop.backup.run().sent
    assert (desktop.root / "notes/keys.md").read_text() == "Ask at the desk.\n"
    assert [atom.text.strip() for atom in laptop.list(kinds="atom")] == [FRIDAYS]
    for repository in (remote, laptop.root, desktop.root, laptop.workspace.cache / "backup"):
        if repository.exists():
            assert not [word for word in ("plumtree", "mellon", "staging") if word in everything_in(repository)]


@pytest.mark.parametrize("step", ["commit", "push"])
def test_a_run_that_is_overtaken_or_killed_loses_and_doubles_nothing(laptop, second_machine, monkeypatch, step):
    laptop.log("Began")
    desktop = second_machine()
    laptop.log("On the laptop")
    laptop.backup.run()
    desktop.log("On the desktop")
    real = getattr(Store, step)

    def interrupted(*arguments):
        monkeypatch.setattr(Store, step, real)
        result = real(*arguments)
        if step == "push":
            raise KeyboardInterrupt
        laptop.remember(FRIDAYS)
        laptop.backup.run()
        return result

    monkeypatch.setattr(Store, step, interrupted)
    if step == "push":
        with pytest.raises(KeyboardInterrupt):
            desktop.backup.run()
        replace_in(desktop.root / desktop.list(kinds="daily")[0].path, "On the desktop", "At the desk")
    assert not exchange(desktop, laptop).conflicts
    [log] = laptop.list(kinds="daily")
    assert [log.text.count(words) for words in ("Began", "On the laptop", "the desk")] == [1, 1, 1]
