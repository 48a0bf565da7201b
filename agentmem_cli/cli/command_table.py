"""The command table. A verb's module loads only when it is called."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from agentmem_cli import __version__
from agentmem_cli.cli import context, output
from agentmem_cli.errors import AgentmemError
from agentmem_cli.workspace.root import operations_saved

# Each verb is the `command` of its module in `commands/`: a function, or a `typer.Typer` if it has verbs of its own.
GROUPS = {
    "Set up": ("init", "demo", "status", "doctor", "connect", "disconnect", "backup"),
    "Capture": ("remember", "log", "new", "import", "flush"),
    "Distill": ("distill", "skill", "wiki", "code"),
    "Recall": ("search", "list", "show", "why", "history", "wake", "resume", "usage", "equip", "unequip"),
    "Curate": ("inbox", "edit", "approve", "retire", "restore", "forget", "stale", "check"),
    "Share": ("team", "share", "unshare", "review", "sync"),
    "Run": ("index", "watch", "hook", "mcp", "proxy", "serve"),
}
EPILOG = """Every command takes the global options, before or after its name. Each has a variable, such as \
AGENTMEM_WORKSPACE."""
# The whole job of these is one operation. What they do after it, such as printing, cannot make them fail.
SAVE_ONCE = ("remember", "log", "new", "unequip", "edit", "approve", "retire", "restore", "forget")
HELP_FLAGS = ["--help", "-h"]


class Verbs(TyperGroup):
    def list_commands(self, ctx: Any) -> list[str]:
        return [verb for verbs in GROUPS.values() for verb in verbs]

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        group = next((group for group, verbs in GROUPS.items() if cmd_name in verbs), None)
        if group is None:
            self.commands = dict.fromkeys(self.list_commands(ctx), self)  # for "did you mean"
            return None
        verb = import_module(f"agentmem_cli.cli.commands.{_module_name(cmd_name)}").command
        if cmd_name in SAVE_ONCE:
            verb = _successful_once_saved()(verb)
        command: Any = typer.main.get_group(verb) if isinstance(verb, typer.Typer) else _as_command(verb)
        command.name = cmd_name
        command.rich_help_panel = group
        _prepare(command, hide_global_options=True)
        return command


@contextmanager
def _successful_once_saved() -> Iterator[None]:
    """A caller that saw a failure would run the command again, and save the same thing twice."""
    before = operations_saved()
    try:
        yield
        sys.stdout.flush()
    except (AgentmemError, OSError) as error:
        if operations_saved() == before:
            raise
        output.finish_streams(ignore=OSError)
        output.note(f"agentmem: saved, but then: {error}", "yellow")


def _module_name(verb: str) -> str:
    return f"{verb}_" if verb in ("import", "list") else verb


def _as_command(function: Callable[..., None]) -> Any:
    single = typer.Typer(add_completion=False, rich_markup_mode="markdown")
    single.command()(function)
    return typer.main.get_command(single)


def _prepare(command: Any, hide_global_options: bool) -> None:
    """Give a command, and those under it, the global options and a tidy help page."""
    taken = {flag for parameter in command.params for flag in parameter.opts}
    for option in _as_command(context.global_options).params:
        if option.opts[0] not in taken:
            option.name = f"global_{option.name}"  # the command may have an argument called `agent` or `user`
            option.expose_value = False
            option.callback = context.store_global_option
            option.hidden = hide_global_options
            command.params.append(option)
    command.rich_markup_mode = "markdown"
    for parameter in command.get_params(typer.Context(command, help_option_names=HELP_FLAGS)):
        if getattr(parameter, "is_flag", False):
            parameter.metavar = ""  # or help shows `<bool>`, as if the flag took a value
    for inner in getattr(command, "commands", {}).values():
        _prepare(inner, hide_global_options)


def _show_version(asked: bool) -> None:
    if asked:
        output.out(f"agentmem {__version__}")
        raise typer.Exit


app = typer.Typer(cls=Verbs, no_args_is_help=True, rich_markup_mode="markdown", pretty_exceptions_enable=False)


@app.callback(epilog=EPILOG, context_settings={"help_option_names": HELP_FLAGS})
def root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Team memory for AI coding agents, in plain, git-versioned markdown.

    To begin, run `agentmem connect CLIENT` in a project. `agentmem demo` shows the idea.

    **Every day**

    * `remember TEXT` saves a fact.
    * `search QUERY` finds what is known, and `show ID` prints it.
    * `wake` prints what an agent starts with.
    * `inbox` lists what waits for your review.
    * `share ID` proposes a memory to your team.
    """


def command_line() -> Any:
    command = typer.main.get_command(app)
    _prepare(command, hide_global_options=False)
    return command


def dispatch(arguments: list[str]) -> None:
    context.chosen.clear()
    command_line()(arguments, prog_name="agentmem")
