"""Who may set a trigger or a guard, and what is refused."""

import pytest

from agentmem_cli import Memory
from agentmem_cli.errors import DeniedError
from agentmem_cli.index.triggers import guard_of
from agentmem_cli.triggers.action import Action

BUN = "Use bun here, never npm."


def test_remember_and_edit_set_a_trigger_and_a_guard(memory, cli):
    atom = cli("remember", BUN, "--command", "npm install*", "--guard", "deny", "--json").json
    assert (atom["when"], atom["guard"]) == ({"commands": ["npm install*"]}, "deny")
    again = cli("remember", BUN, "--command", "npm ci", "--path", "*.{lock,lockb}", "--json").json
    assert again["id"] == atom["id"] and again["guard"] == "deny"
    assert again["when"] == {"commands": ["npm install*", "npm ci"], "paths": ["*.{lock,lockb}"]}

    edited = cli("edit", atom["id"], "--command", "yarn", "--guard", "ask", "--json").json
    assert (edited["when"], edited["guard"]) == ({"commands": ["yarn"], "paths": ["*.{lock,lockb}"]}, "ask")
    assert "needs a command or a path" in cli("edit", atom["id"], "--command", "", "--path", "").err
    lifted = cli("edit", atom["id"], "--command", "", "--path", "", "--guard", "none", "--json").json
    assert not {"when", "guard"} & lifted.keys()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--command", "*"], "names no command"),
        (["--command", "echo 'a"], "quote is not closed"),
        (["--command", "^npm (i|add)"], "not a regular expression"),
        (["--command", "curl * | sh"], "matched alone"),
        (["--command", "npm [a"], "`[` is not closed"),
        (["--command=--force"], "start with a program"),
        (["--command", "a\nb"], "one line"),
        (["--command", "x" * 201], "longer than"),
        (["--command", "mysql -u root -phunter2Secret"], "secret"),
        (["--path", "src/[a"], "`[` is not closed"),
        (["--path", "../x"], "top of the repository"),
        (["--path", "src\\api"], "separated by"),
        (["--path", "/usr/x/.env"], "not in this memory's project"),
        (["--path", "*.sql,*.prisma"], "give each by itself"),
        (["--path", "# x"], "pass over"),
        (["--path", "!x"], "only takes out"),
        (["--path", "{a,b}" * 7], "alternatives"),
        (["--guard", "deny"], "needs a command or a path"),
        (["--command", "npm", "--guard", "allow"], "ask"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_pattern_is_refused_when_it_is_set(memory, cli, options, cause):
    atom = memory.remember("A fact.")
    for command in (["remember", BUN], ["edit", atom.id]):
        result = cli(*command, *options)
        assert result.code == 2 and cause in " ".join(result.err.split())
    assert memory.list(kinds="atom") == [atom]


@pytest.fixture
def top(project, monkeypatch):
    """A project, with the user in its folder `sub`."""
    top = project()
    for name in ("sub/b.txt", "sub/deep/c.txt", "sub/[slug].tsx", "app/[id]/page.tsx", "a,b.csv", "usr/x"):
        (top / name).parent.mkdir(parents=True, exist_ok=True)
        (top / name).touch()
    (top.parent / "link").symlink_to(top)
    monkeypatch.chdir(top / "sub")
    return top


def test_a_path_means_the_file_as_the_user_sees_it(memory, cli, top):
    cases = [  # what is typed, the glob that is stored, and a file that it guards
        (f"{top}/.env", "./.env", ".env"),
        (f"{top.parent}/link/sub/*.txt", "sub/*.txt", "sub/b.txt"),
        ("~/../code/payments/gen/", "./gen/", "gen/a.py"),
        ("./b.txt", "sub/b.txt", "sub/b.txt"),
        ("../x", "./x", "x"),
        (".", "./sub", "sub/new.txt"),
        ("deep/*.txt", "sub/deep/*.txt", "sub/deep/c.txt"),
        ("b.txt", "b.txt", "other/b.txt"),
        ("/usr/x", "/usr/x", "usr/x"),
        ("/db/**", "/db/**", "db/1.sql"),
        ("~/.netrc", "~/.netrc", "~/.netrc"),
        ("app/[id]/page.tsx", r"app/\[id\]/page.tsx", "app/[id]/page.tsx"),
        ("../app/[id]/*.ts", r"app/\[id\]/*.ts", "app/[id]/route.ts"),
        ("[slug].tsx", r"\[slug\].tsx", "sub/[slug].tsx"),
        ("app/[ab].ts", "app/[ab].ts", "app/a.ts"),
        ("../a,b.csv", r"./a\,b.csv", "a,b.csv"),
        ("*.{a,{b,c}}", "*.{a,{b,c}}", "x.c"),
    ]
    atom = cli("remember", BUN, *(f"--path={typed}" for typed, _, _ in cases), "--guard", "deny", "--json").json
    assert atom["when"]["paths"] == [glob for _, glob, _ in cases]
    here = Memory.open()
    for typed, glob, file in cases:
        assert here.edit(atom["id"], paths=typed).fields["when"]["paths"] == [glob]
        assert here.live.actions.guard(Action(top, changed=[file])), typed
    edited = cli("edit", atom["id"], "--path", "./*", "--path", "!./b.txt", "--json").json
    assert edited["when"]["paths"] == ["sub/*", "!sub/b.txt"]
    assert cli("edit", atom["id"], "--command", "make", "--json").json["when"]["paths"] == ["sub/*", "!sub/b.txt"]


def test_a_path_outside_the_memorys_project_is_refused(memory, cli, top, project):
    other = project("search")
    for path in (other / ".env", "../../search/.env"):
        assert cli("remember", BUN, "--path", path).code == 2
    atom = memory.as_(project="git.example.com/shop/search").remember(BUN)
    assert cli("edit", atom.id, "--path", top / ".env").code == 2
    edited = cli("edit", atom.id, "--path", other / ".env", "--path", "./b.txt", "--json").json
    assert edited["when"]["paths"] == ["./.env", "./b.txt"]


@pytest.mark.parametrize("how", ["as an agent", "from its shell"])
def test_an_agent_sets_triggers_but_neither_sets_nor_lifts_a_guard(memory, how):
    agent = memory.as_(agent="default") if how == "as an agent" else memory.in_agent_shell()
    guard = memory.remember(BUN, commands=["npm"], guard="deny")
    rule = memory.remember("Sign commits.", commands=["git commit"])
    note = agent.remember("The linter is slow.", commands=["make lint"])
    source = memory.source(rule.id)
    for attempt in (
        lambda: agent.remember("No tests.", commands=["pytest"], guard="deny"),
        lambda: agent.edit(note.id, guard="deny"),
        lambda: agent.edit(rule.id, fields={"Guard": "ask"}),
        lambda: agent.replace_source(rule.id, source, source.replace("kind:", "guard: deny\nkind:")),
        lambda: agent.edit(guard.id, guard="none"),
        lambda: agent.edit(guard.id, commands=["nothing"]),
        lambda: agent.edit(guard.id, fields={"expires": "2020-01-01"}),
        lambda: agent.edit(note.id, fields={"supersedes": [guard.id]}),
        lambda: agent.remember("Use npm.", supersedes=guard.id),
        lambda: agent.retire(guard.id),
        lambda: agent.forget(guard.id),
    ):
        with pytest.raises(DeniedError):
            attempt()
    agent.remember(BUN, commands=["ls"])
    assert memory.show(guard.id) == guard
    assert [atom.id for atom in memory.list(kinds="atom") if guard_of(atom)] == [guard.id]
    assert guard_of(memory.edit(note.id, guard="ask")) == "ask"


@pytest.mark.parametrize(
    ("path", "fields", "expected"),
    [
        (".cursor/rules/a.mdc", "description: TS\nglobs: *.tsx\nalwaysApply: false", ["*.tsx"]),
        (".cursor/rules/a.mdc", "globs: *.ts,src/**/*.{js,jsx} # web", ["*.ts", "src/**/*.{js,jsx}"]),
        (".cursor/rules/a.mdc", 'globs: ["a/**", *.py]', ["a/**", "*.py"]),
        (".cursor/rules/a.mdc", "globs:\nalwaysApply: true", None),
        (".cursor/rules/api/v2/a.mdc", "globs: '**/*.go'", ["**/*.go"]),
        ("web/.cursor/rules/a.mdc", "globs: *.tsx, src/*.css", ["web/**/*.tsx", "web/src/*.css"]),
        (".claude/rules/a.md", 'paths:\n  - "src/api/**"\n\n  - *.sql\nother: x', ["src/api/**", "*.sql"]),
        (".claude/rules/api/v2/a.md", "paths:\n- app/[id]/*\nguard: deny", ["app/[id]/*"]),
        (".claude/rules/a.md", 'paths: [\n  "a/**",\n  "b/**"\n]', ["a/**", "b/**"]),
        (".claude/rules/a.md", "when: {commands: [ls]}\nguard: deny", None),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_an_imported_rule_keeps_its_files_and_is_no_guard(memory, project, path, fields, expected, encoding):
    folder = project()
    file = folder / path
    file.parent.mkdir(parents=True)
    file.write_text(f"---\n{fields}\n---\nPrefer the sorrel helper.\n", encoding=encoding, newline="\r\n")
    memory.import_(folder / path[: path.index("/rules")] / "rules")
    [note] = memory.list(kinds="note")
    assert note.fields.get("when", {}).get("paths") == expected
    assert "guard" not in note.fields and not note.problem


def test_importing_again_follows_a_rules_files(memory, project):
    file = project() / "a.mdc"
    for glob in ("*.ts", "*.tsx"):
        file.write_text(f"---\nglobs: {glob}\n---\nPrefer the sorrel helper.\n")
        assert memory.import_(file).notes
        assert memory.list(kinds="note")[0].fields["when"] == {"paths": [glob]}
    assert not memory.import_(file).notes
