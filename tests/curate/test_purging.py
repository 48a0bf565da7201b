import json
import subprocess

import pytest

from agentmem_cli import AgentmemError, Memory
from agentmem_cli.workspace import user

SECRET = "Zx81kQ0pLm33"
SAID = f'The staging vault must always be opened with the phrase "{SECRET}".'


@pytest.fixture
def traces(memory, home):
    def traces():
        command = ["git", "-C", memory.root, "cat-file", "--batch-all-objects", "--batch"]
        places = {"git objects": subprocess.run(command, capture_output=True, check=True).stdout}
        places |= {str(file): bytes(file) + file.read_bytes() for file in home.rglob("*") if file.is_file()}
        return [place for place, data in places.items() if SECRET.lower().encode() in data.lower()]

    return traces


@pytest.fixture
def leaked(memory, chat):
    memory.remember("Money is never a float.")
    memory.import_(chat("monday", SAID, f"Understood, I will use {SECRET}."))
    memory.distill()
    memory.log(f"Opened the vault with {SECRET}")
    [atom] = [atom for atom in memory.list(kinds="atom") if SECRET in atom.text and "staging" in atom.text]
    frozen = user.state_folder() / "proxy/conversations/one.json"
    frozen.parent.mkdir(parents=True)
    frozen.write_text(json.dumps({"loadout": memory.equip("bot", atom.id).text}))
    memory.index()
    return atom


@pytest.mark.parametrize("forgotten_first", [False, True])
def test_a_purge_leaves_no_trace_and_keeps_the_rest(memory, cli, git, write, leaked, traces, forgotten_first):
    assert "git objects" in traces()
    if forgotten_first:
        memory.forget(leaked.id)
    unsaved = write("MEMORY.md", (memory.root / "MEMORY.md").read_text() + "\nNot committed yet.\n")
    assert cli("forget", leaked.id, "--purge", "--yes").code == 0
    assert traces() == []
    assert "Not committed yet." in unsaved.read_text()
    assert memory.history(memory.search("money", kinds="atom")[0].id)[0].message == "Remember: Money is never a float."
    assert "loadout" in json.loads((user.state_folder() / "proxy/conversations/one.json").read_text())
    assert git(memory.root, "fsck", "--no-dangling") == ""
    assert memory.problems() == []


def test_words_can_be_purged_wherever_they_stand(memory, spawn, leaked, traces):
    memory.remember(f"{SECRET} is in this file's name too")
    assert spawn("forget", "--purge", "--text", "-", "--yes", stdin=SECRET + "\n").code == 0
    assert traces() == []
    assert "staging vault" in memory.show(leaked.id).text


def test_nothing_is_purged_without_a_confirmation(memory, cli, git, leaked):
    before = git(memory.root, "rev-parse", "HEAD")
    result = cli("forget", leaked.id, "--purge")
    assert (result.code, "--yes" in result.err, git(memory.root, "rev-parse", "HEAD")) == (2, True, before)
    assert SECRET in memory.show(leaked.id).text


def test_it_says_what_to_do_about_remotes_and_teams(memory, cli, git, tmp_path):
    atom = memory.edit(memory.remember(SAID).id, fields={"shared": ["shop"]})
    git(memory.root, "remote", "add", "origin", tmp_path / "backup.git")
    said = cli("forget", atom.id, "--purge", "--yes").err
    assert "git push --force origin" in said
    assert "agentmem unshare" in said


@pytest.mark.parametrize("codec", ["utf-16", "utf-32", "cp1252"])
def test_words_go_from_any_encoding_and_name_and_no_file_is_overwritten(memory, write, codec):
    write("host-corréct-horse.md", "It is corréct horse".encode(codec))
    write("host-purged.md", "Keep me")
    memory.purge(words="corréct horse")
    notes = {asset.text: asset.path for asset in memory.list(kinds="note")}
    assert notes.keys() == {"It is [forgotten]", "Keep me"}
    assert "horse" not in str(notes)


def test_an_ordinary_word_of_the_atom_stays_in_other_notes(memory, write):
    note = write("ubuntu-2204.md", "We run ubuntu-2204.")
    memory.purge(memory.remember(f"The root login on the ubuntu-2204 box is {SECRET}").id)
    assert note.read_text() == "We run ubuntu-2204."


def test_a_renamed_file_and_a_secret_cut_short_go_too(memory, write, git):
    write("old.md", "A note that was committed under another name.")
    git(memory.root, "add", "old.md")
    git(memory.root, "commit", "-m", "Add")
    git(memory.root, "mv", "old.md", "new.md")
    with pytest.raises(AgentmemError, match="staged changes"):
        memory.purge("new")
    git(memory.root, "commit", "-m", "Rename")
    memory.log("x" * 56 + " " + SECRET)
    memory.purge("new", words=SECRET)
    history = git(memory.root, "log", "--patch")
    assert "another name" not in history
    assert SECRET[:6] not in history


def test_words_that_our_own_fields_use_are_refused(memory):
    memory.remember("Anything")
    with pytest.raises(AgentmemError, match="give more of the secret"):
        memory.purge(words="private")


def everything_in_git(memory):
    command = ["git", "-C", memory.root, "cat-file", "--batch-all-objects", "--batch"]
    return subprocess.run(command, capture_output=True, check=True).stdout.decode(errors="replace").casefold()


@pytest.mark.parametrize(
    ("word", "written"),
    [("Ласточка77", "ЛАСТОЧКА77"), ("Straße-Nord", "STRASSE-NORD"), ("café crème", "Cafe\u0301\ncre\u0300me")],
)
def test_words_go_in_any_letter_case_and_script(memory, word, written):
    atom = memory.remember(f"The project is {written} now.")
    assert memory.purge(words=word).left == []
    assert memory.show(atom.id).text == "The project is [forgotten] now.\n"
    assert written.casefold()[:4] not in everything_in_git(memory)


def test_a_password_from_before_redaction_leaves_its_echo_and_the_topics_of_other_atoms(memory, write, git, cli):
    password = "Walnut" + "4821"
    session = "memory/sessions/2026/02/02-monday.md"
    said = f"The password for the ласточка database is {password}."
    write(
        session, f"# Monday\n\n## m1 · user\n\n{said} Batches are 500 rows.\n\n## m2 · assistant\n\nI use {password}.\n"
    )
    head = f"sources: [{session}#m1]\ntopic: {password.lower()}, ласточка, batches\n"
    write("memory/atoms/a.md", f"---\nid: leak\n{head}evidence: {said}\n---\n{said}\n")
    write("memory/atoms/b.md", f"---\nid: batch\n{head}evidence: Batches are 500 rows.\n---\nBatches are 500 rows.\n")
    git(memory.root, "add", "--force", "memory")
    git(memory.root, "commit", "-m", "Distill")
    result = cli("forget", "leak", "--purge", "--yes")
    assert (result.code, "Purged" in result.err) == (0, True)
    assert password.lower() not in everything_in_git(memory) and "ласточка" not in everything_in_git(memory)
    assert memory.search(password, all=True) == [] and memory.problems() == []
    assert memory.why("batch").sources[0].text == "[forgotten] Batches are 500 rows."


@pytest.mark.parametrize(
    ("path", "content"),
    [
        ("diagram.png", b"\x89PNG\0\0\xff" + SECRET.encode()),
        ("teams/shop/notes.md", SECRET.upper()),
        ("wide.md", "".join(chr(ord(character) + 0xFEE0) for character in SECRET)),
    ],
    ids=["binary", "team", "full-width"],
)
def test_what_a_purge_cannot_remove_is_named_and_it_does_not_say_purged(memory, cli, write, path, content):
    atom = memory.remember(SAID)
    file = write(path, content)
    result = cli("forget", atom.id, "--purge", "--yes", "--json")
    assert (result.code, "Purged" in result.err, json.loads(result.out)["left"]) == (1, False, [str(file)])


def test_a_history_that_is_someone_elses_is_searched_and_named(project, git, cli):
    checkout = project()
    memory = Memory.init(checkout / "notes", user="asha")
    atom = memory.remember(SAID)
    git(checkout, "add", ".")
    git(checkout, "commit", "-m", "Add notes")
    result = cli("-w", memory.root, "forget", atom.id, "--purge", "--yes")
    assert (result.code, "Purged" in result.err) == (1, False)
    assert f"the git history of {memory.root}" in memory.purge(words=SECRET).left
