import os
import subprocess
import sys

import pytest

from agentmem_cli import __version__
from agentmem_cli.cli.command_table import GROUPS


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        (["search", "nothing"], 0),
        (["search", "--window 7d"], 0),
        (["show", "atom-none"], 1),
        (["import", "missing.jsonl"], 1),
        (["search"], 2),
        (["search", "x", "--since", "soon"], 2),
        (["list", "--kind", "atoms"], 2),
        (["remember", " "], 2),
    ],
)
def test_exit_codes_and_one_line_errors(memory, cli, arguments, code):
    result = cli(*arguments)
    assert (result.code, result.out, result.err.count("\n")) == (code, "", 1)


def test_help_lists_every_verb_in_its_group(cli):
    text = cli("--help").out
    assert all(group in text and all(f" {verb} " in text for verb in verbs) for group, verbs in GROUPS.items())
    assert cli("--version").out == f"agentmem {__version__}\n"
    assert cli("serch").code == 2


def test_help_opens_with_the_daily_commands(cli):
    text = cli("--help").out
    assert text.index("remember TEXT") < text.index("search QUERY") < text.index("--workspace") < text.index("Set up")


@pytest.mark.parametrize("command", ["", "search", "code", "code impact", "serve token add"])
def test_help_shows_no_flag_as_taking_a_value_and_no_raw_markup(cli, command):
    text = cli(*command.split(), "-h").out
    assert "--help" in text
    assert not any(mark in text for mark in ("<bool>", "<int", "`"))


def test_help_and_the_public_types_need_no_extra():
    extras = "mitmproxy numpy onnxruntime tantivy openai anthropic mcp tree_sitter docutils pdfminer starlette pydantic"
    program = f"""
import sys
sys.modules.update(dict.fromkeys({extras.split()}))  # importing any of these now fails
from agentmem_cli import Hit
from agentmem_cli.cli.app import run
sys.exit(run(["--help"]))
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_a_place_copied_from_a_search_can_be_shown_and_explained_but_not_forgotten(memory, write, cli):
    write(
        "notes/deploys.md",
        "---\ntags: [ops]\n---\n# Staging\n\nIt resets daily.\n\n# Release\n\nTag it with a canary.\n",
    )
    place = cli("search", "canary").out.split()[0]
    assert place.startswith("notes/deploys.md:")
    shown = cli("show", place)
    assert "canary" in shown.out
    assert "resets daily" not in shown.out
    assert "prints it all" in shown.err
    assert "resets daily" in cli("show", "notes/deploys.md:999").out
    assert cli("show", place, "--json").json == cli("show", "notes/deploys.md", "--json").json
    assert [cli(*verb.split(), place).code for verb in ("why", "history", "show --access", "forget")] == [0, 0, 0, 1]


def test_the_mcp_server_ends_quietly_when_its_client_leaves(memory, spawn):
    result = spawn("mcp")
    assert (result.code, result.err) == (0, "")


def test_escapes_and_markup_in_memory_are_printed_as_text(memory, write, cli):
    write(
        "memory/atoms/a.md",
        '---\nid: a\nevidence: "\\e[2J"\n---\nThe \x1b[31mred\x1b]0;title\x07 [bold]flag[/bold] [/x]',
    )
    memory.equip("bot", "a")
    for arguments in (["search", "flag"], ["list"], ["show", "a"], ["why", "a"], ["equip", "bot"]):
        printed = cli(*arguments).out
        assert "\x1b" not in printed
        assert "[bold]flag[/bold] [/x]" in printed


@pytest.mark.skipif(os.name == "nt", reason="needs a pseudo-terminal")
@pytest.mark.parametrize("no_color", ["", "1"])
def test_hits_are_highlighted_on_a_terminal_unless_no_color(memory, no_color):
    memory.remember("The caches are warm")
    ours, theirs = os.openpty()
    environment = os.environ | {"NO_COLOR": no_color, "TERM": "xterm"}
    subprocess.run(
        [sys.executable, "-m", "agentmem_cli", "search", "cache"], stdout=theirs, env=environment, check=True
    )
    printed = os.read(ours, 4096).decode()
    assert ("The caches are warm" if no_color else "The \x1b[1;33mcaches\x1b[0m are warm") in printed


def test_a_closed_pipe_ends_quietly(memory, write):
    write("long.md", "A line of text.\n" * 20_000)
    command = [sys.executable, "-m", "agentmem_cli", "show", "long"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert process.stderr.read() == b""


def test_the_shell_completes_verbs(spawn):
    environment = os.environ | {"_AGENTMEM_COMPLETE": "complete_bash", "COMP_WORDS": "agentmem rem", "COMP_CWORD": "1"}
    assert spawn(env=environment).out.split() == ["remember"]


@pytest.mark.parametrize(
    "options",
    [
        "--kind atom --kind daily --tag ops -n 1",
        "--agent scout --all --all-projects",
        "--user ravi --strict",
        "--project web --since 7d --until today --budget 9",
        "--exact --as-of yesterday",
    ],
)
def test_the_shortcut_for_search_agrees_with_the_full_parser(memory, cli, options):
    memory.remember("The cache is warm", tags="ops")
    memory.as_(agent="scout", project="api").remember("The cache is cold")
    memory.log("Filled the cache")
    assert cli("search", *options.split(), "--json", "cache") == cli(
        "search", *options.split(), "--json", "--", "cache"
    )


def test_a_search_imports_nothing_that_it_does_not_use(memory):
    memory.remember("The cache is warm")
    memory.index()
    command = [sys.executable, "-X", "importtime", "-m", "agentmem_cli", "search", "cache", "--json"]
    report = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in report.splitlines()}
    assert "sqlite3" in imported
    assert not imported & {"typer", "rich", "markdown_it", "numpy", "filelock", "whoosh", "pathspec"}


def test_an_import_of_notes_alone_speaks_only_of_notes(memory, cli, tmp_path):
    (file := tmp_path / "notes.md").write_text("The egret job runs hourly.")
    assert cli("import", file).err == "Imported 1 note.\n"
