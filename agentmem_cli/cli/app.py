"""Running a command line, inside the one error boundary."""

import logging

from agentmem_cli.cli import output, shortcut
from agentmem_cli.errors import AgentmemError, UsageError


def run(arguments: list[str]) -> int:
    output.prepare_streams()
    logging.getLogger("agentmem").handlers = [output.Warnings()]
    ours = arguments.index("--") if "--" in arguments else len(arguments)
    arguments = [*map(_as_text, arguments[:ours]), *arguments[ours:]]
    try:
        if not shortcut.search(arguments):
            from agentmem_cli.cli.verbs import dispatch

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


def _as_text(argument: str) -> str:
    """`"--window 7d"` is a query and `"- a list"` is a note: no option's name has a space in it."""
    return f" {argument}" if argument.startswith("-") and " " in argument.partition("=")[0] else argument
