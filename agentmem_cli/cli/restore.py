from agentmem_cli.cli import context, output


def command(reference: context.Reference) -> None:
    """Make a retired or superseded asset current again."""
    output.note(f"{context.memory().restore(reference).id} is current again.")
