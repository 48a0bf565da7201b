"""Commands are read as a shell reads them, and globs as git does."""

import random
import shlex
import subprocess

import pytest

from agentmem_cli.triggers import commands, fields, paths, shell
from agentmem_cli.triggers.action import Action
from agentmem_cli.triggers.inferred import inferred_from
from agentmem_cli.triggers.table import path_keys


def is_matched(pattern, line):
    found = [words for words in Action("/", line).commands if commands.matches(pattern, words)]
    assert all(commands.key_of(pattern) in commands.keys_for(words) for words in found)
    return bool(found)


@pytest.mark.parametrize(
    "line",
    [
        "npm install",
        "cd app && npm install x",
        "true; npm  install\tx | tail -3",
        "false || (cd app; npm install) &",
        "CI=1 FOO='a b' sudo -u web timeout 30 /usr/bin/npm install",
        "env CI=1 npm --prefix app install",
        "npm \\\n install",
        "ls\r\nnpm install\r\n",
        "'npm' \"install\"",
        "bash -lc 'cd app && npm install'",
        "eval npm install",
        'echo "now: $(npm install)"',
        "echo `npm install`",
        "diff <(npm install) x",
        "if true; then npm install; fi",
        "for d in a b; do npm install; done",
        "{ npm install; } >log 2>&1",
        "2>/dev/null npm install",
        "ls | xargs -n 1 npm install",
        "bash <<EOF\nnpm install\nEOF",
        "cat <<-EOF >x\n\tit's text\n\tEOF\nnpm install",
        "git commit -m \"$(cat <<'EOF'\ndon't (really\nEOF\n)\" && npm install",
        "echo a#b; npm install",
        "echo $((1 + 2)); npm install",
    ],
)
@pytest.mark.parametrize("pattern", ["npm install", "npm install*", "npm install *"])
def test_a_command_is_found_wherever_a_shell_would_run_it(pattern, line):
    assert is_matched(pattern, line)


@pytest.mark.parametrize(
    "line",
    [
        'git commit -m "npm install"',
        "git commit -m 'a; npm install'",
        'echo "a && npm install" \\; npm install',
        "echo '$(npm install)'",
        "grep npm install.md",
        "pnpm install",
        "npm uninstall x",
        "npm run install",
        "ls # npm install",
        "cat > notes.md <<'EOF'\nnpm install\nEOF",
        'git commit -m "$(cat <<\'EOF\'\nSay "no" to it :)\nnpm install\nEOF\n)"',
        "command -v npm install",
        "",
    ],
)
def test_a_command_that_is_only_mentioned_is_not_found(line):
    assert not is_matched("npm install*", line)


@pytest.mark.parametrize(
    ("pattern", "line", "expected"),
    [
        ("git push --force", "git -C app push origin main --force", True),
        ("git push --force", "git push --force-with-lease", False),
        ("git push --force*", "git push origin --force-with-lease", True),
        ("git push -f", "git push -uf origin", True),
        ("git push", "git commit -m push", False),
        ("git push * main", "git push origin main", True),
        ("git push * main", "git push origin maintenance", False),
        ("rm -rf*", "rm -f -r build", True),
        ("rm -rf", "rm -f build", False),
        ("npm", "npmx", False),
        ("npm i", "npm init", False),
        ("*DROP TABLE*", 'psql -c "DROP TABLE users"', True),
        ("pytest", "uv run --with x python3 -m pytest -x", True),
        ("sudo *", "sudo ls", True),
        ("./scripts/deploy.sh", "cd scripts && ./deploy.sh prod", True),
        ("deploy.sh prod", "bash scripts/deploy.sh prod", True),
        ("pip3 install", "pip install x", True),
        ("git commit -m 'wip *'", "git commit -m 'wip on it'", True),
    ],
)
def test_options_may_stand_anywhere_and_other_words_keep_their_order(pattern, line, expected):
    assert is_matched(pattern, line) == expected


def test_quoted_words_come_back_as_they_were():
    rng = random.Random(1)
    for _ in range(500):
        words = ["prog", *("".join(rng.choices("ab '\"\\$`;&|<>()#\n*é", k=rng.randrange(6))) for _ in range(3))]
        assert [command.words for command in shell.split(shlex.join(words))] == [words]


def test_no_text_breaks_the_reader_or_a_pattern():
    rng = random.Random(2)
    pieces = [*" '\"\\$`;&|<>()#\n*[]{},!/\0", "$(", "<<", "EOF", "sh -c ", "sudo ", "a", "-x", "eval ", "cd "]
    pieces += ["pushd ", "popd", "git -C ", "env -C ", "rm -r ", "mv ", "~"]
    for _ in range(2000):
        text = "".join(rng.choices(pieces, k=rng.randrange(12)))
        action = Action("/", text)
        when, faults = fields.read({"commands": [text], "paths": [text]})
        assert len(when.commands) + len(when.paths) + len(faults) >= 2
        for pattern in when.commands:
            assert all(commands.matches(pattern, words) in (True, False) for words in action.commands)
        assert paths.first_match(when.paths, ["a/b"]) in ("", *when.paths)
    for opening in ("$(", '"$(', "eval ", "sudo ", "(", "pushd a;"):
        assert Action("/", opening * 5000 + "x").commands


@pytest.mark.parametrize(
    ("line", "changed"),
    [
        ("echo x >> a.txt 2>/dev/null", ["a.txt"]),
        ("cd db && sed -i 's/a/b/' one.sql", ["db/one.sql"]),
        ("sed -n 1,5p one.sql 2>&1", []),
        ("make > /dev/shm/shop/log 2> /dev/stderr", ["/dev/shm/shop/log"]),
        ("cp a b; rm -f c; git mv d e | tee f", ["b", "c", "d", "e", "f"]),
    ],
)
def test_a_command_line_tells_which_files_it_plainly_changes(tmp_path, line, changed):
    assert Action(tmp_path, line).changed == [str(tmp_path / path) for path in changed]


@pytest.mark.parametrize(
    "line",
    [
        "(cd src && make) && rm db/a",
        "(cd db && (cd ../src); rm a)",
        "(cd src; ls) > db/a",
        "cd src; cd -; rm db/a",
        "cd db; cd ../src; cd -; rm a",
        "cd -P -- db && rm a",
        "pushd db; rm a",
        "pushd src; pushd ../db; popd; popd; popd; rm db/a",
        "cd db; pushd ../src; pushd; rm a",
        "{ cd db; }; rm a",
        "x=$(cd src && pwd); echo `cd src`; rm db/a",
        "cd db && echo $(rm a)",
        "sh -c 'cd src'; rm db/a",
        "cd db && sh -c 'rm a'",
        "cd db; bash <<EOF\ncd ../src\nEOF\nrm a",
        "eval cd db; rm a",
        "cd src | cat; ls | cd src; rm db/a",
        "cd db && ls | xargs rm a",
        "cd src && make & rm db/a",
        "cd db; make & rm a",
        "cd db\n(make) & rm a",
        "(cd db)\ncd db && (ls)\nmake & rm a",
        "cd src &&\nmake &\nrm db/a",
        "git -C db rm a",
        "git -C src -c core.quotepath=off -C ../db rm -f a",
        "git -C src status > db/a",
        "env -C db rm a",
        "env --chdir=db sh -c 'rm a'",
        "cd; rm ../db/a",
    ],
)
def test_a_path_is_read_from_the_folder_that_its_command_runs_in(tmp_path, line):
    assert Action(tmp_path, line).changed == [str(tmp_path / "db/a")]


def test_globs_match_what_git_ignores(project):
    folder = project()
    files = ["a.sql", "db/a.sql", "db/old/b.sql", "app/db/c.py", "app/x.test.ts", "docs/my file.md", ".env", "ü/ß.py"]
    cases = ["*.sql", "/a.sql", "db/", "db/*", "db/**", "**/db/*.py", "app/*.py", "*.test.*", "docs/my *", ".env*"]
    cases += ["[ac].?[yq]*", "ü", "*.sql\n!db/old/*.sql", "**"]
    for case in cases:
        (folder / ".gitignore").write_text(case + "\n", encoding="utf-8")
        asked = subprocess.run(
            ["git", "check-ignore", "-z", "--stdin"], input="\0".join(files).encode(), cwd=folder, capture_output=True
        )
        globs = case.split("\n")
        matched = [file for file in files if paths.first_match(globs, [file])]
        assert matched == asked.stdout.decode().split("\0")[:-1], case
        assert all(paths.key_of(globs[0]) in path_keys([file]) for file in matched), case


def test_braces_give_alternatives():
    assert paths.alternatives("./src/*.{ts,tsx}") == ["/src/*.ts", "/src/*.tsx"]


@pytest.mark.parametrize(
    ("text", "expected_commands", "expected_paths"),
    [
        ("Run tests with `CGO_ENABLED=0 go test -race ./...`.", ["go test"], []),
        ("Use bun here, never npm.", ["bun", "npm"], []),
        ("Run mise run fmt before git commit.", ["mise run fmt", "git commit"], []),
        ("Open a draft with `gh pr create --draft`.", ["gh pr create"], []),
        ("Deploy with ./scripts/deploy.sh only.", ["deploy.sh"], []),
        ("Never edit api/schema.gen.go or *.lock by hand.", [], ["*.lock", "**/api/schema.gen.go"]),
        ("Files in db/migrations/** are **final**.", [], ["**/db/migrations/**"]),
        ("Run the linter before you commit, and never force-push.", ["git commit", "git push"], []),
        ("Commit messages are one line. Pull requests are opened as drafts.", ["git commit", "gh pr create"], []),
        ("The hook stores each commit, and a push notification links to the PR after commit-time.", [], []),
        ("We make sure to go slowly, just as git users do. See `const x` and `git status`.", [], []),
    ],
)
def test_a_memorys_text_names_its_actions(text, expected_commands, expected_paths):
    assert inferred_from(text) == (tuple(expected_commands), tuple(expected_paths))
