from typing import Annotated

from typer import Argument, Option

from agentmem_cli.cli import context, output


def command(
    reference: Annotated[
        str, Argument(metavar="ID", help="A conversation. By default the latest on this branch, or in this project.")
    ] = "",
    only_handover: Annotated[bool, Option("--handover", help="Print only the hand-over.")] = False,
    as_json: context.Json = False,
) -> None:
    """Print the command that reopens a conversation, and a hand-over for any other agent.

    Example: `codex "$(agentmem resume --handover)"`
    """
    found = context.memory().resume(reference)
    if as_json:
        output.as_json(found)
        return
    if not only_handover:
        if found.command:
            output.note("To reopen it:")
            output.out((found.command, "bold"), "\n")
        else:
            output.note(found.why_no_command, "yellow")
        output.note(f'To go on in any agent, start it with "$(agentmem resume {found.conversation.id} --handover)":\n')
    output.out(found.handover)
