from agentmem_cli.cli import context, output
from agentmem_cli.workspace.text import count_tokens


def command(budget: context.Budget = None, as_json: context.Json = False) -> None:
    """Print what an agent should start with: its rules and notes, the snapshot, and the last two days' logs."""
    text = context.memory().wake(budget=budget)
    if as_json:
        output.as_json({"text": text, "tokens": count_tokens(text)})
    else:
        output.out(text)
