"""Running a command line, inside the one error boundary."""

import logging

from agentmem_cli.cli import fast_search, output
from agentmem_cli.errors import AgentmemError, UsageError


def run(arguments: list[str]) -> int:
    output.prepare_streams()
    logging.getLogger("agentmem").handlers = [output.Warnings()]
    end = arguments.index("--") if "--" in arguments else len(arguments)  # what follows `--` is another program's
    arguments = [*map(_protect_leading_dash, arguments[:end]), *arguments[end:]]
    try:
        if search := fast_search.parse(arguments):
            search.run()
        else:
            from agentmem_cli.cli.command_table import dispatch  # loads Typer, which the shortcut avoids

            dispatch(arguments)
    except SystemExit as done:
        return int(done.code or 0)
    except AgentmemError as error:
        output.note(f"agentmem: {error}", "red")
        return 2 if isinstance(error, UsageError) else 1
    except BrokenPipeError:
        return 1
    except KeyboardInterrupt:
        return 130
    except OSError as error:
        output.note(f"agentmem: {error.filename or 'a file'}: {error.strerror or error}", "red")
        return 1
    finally:
        output.finish_streams()
    return 0


def _protect_leading_dash(argument: str) -> str:
    """No option's name has a space in it, so `"--window 7d"` is text. A space before it tells the parser so."""
    name = argument.partition("=")[0]
    if name.startswith("-") and " " in name:
        return f" {argument}"
    return argument
