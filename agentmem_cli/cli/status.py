from agentmem_cli.cli import context, output


def command(as_json: context.Json = False) -> None:
    """Show which workspace is in use, and what it holds."""
    status = context.memory().status()
    if as_json:
        output.as_json(status)
        return
    rows = {
        "workspace": status.workspace,
        "user": status.user + (f", through the agent {status.agent}" if status.agent else ""),
        "project": status.project or "none, so every project's memory is in view",
        "commits": "one per operation" if status.commits else "left to you",
        "search": f"{status.engine}, " + (f"with {status.embeddings}" if status.embeddings else "keywords only"),
        "memory": ", ".join(f"{count:,} {kind}" for kind, count in status.counts.items()) or "nothing yet",
    }
    output.table([*rows.items(), *(("broken", problem) for problem in status.problems)])
