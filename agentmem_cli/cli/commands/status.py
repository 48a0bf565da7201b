from agentmem_cli.backup import state
from agentmem_cli.cli import context, output
from agentmem_cli.proxy import token_totals
from agentmem_cli.workspace import renames


def command(as_json: context.Json = False) -> None:
    """Show which workspace is in use, and what it holds."""
    memory = context.memory()
    status = memory.status()
    teams = memory.teams.list()
    proxied = token_totals.totals(memory.root)
    obstacles = memory.workspace.commit_obstacles()
    outdated = memory.live.clients.outdated()
    left_out, documents = memory.left_out(), len(memory.list(kinds="document"))
    backup = state.status(memory.workspace)
    if as_json:
        more = {"teams": teams, "proxy": proxied, "commit_obstacles": obstacles, "reconnect": outdated}
        output.as_json(vars(status) | {"left_out": left_out, "documents": documents, "backup": backup} | more)
        return
    rows = {
        "workspace": status.workspace,
        "user": status.user + (f", through the agent {status.agent}" if status.agent else ""),
        "project": status.project or "none, so every project's memory is in view",
        "commits": "one per operation" if status.commits else "left to you",
        "search": f"{status.engine}, " + (f"with {status.embeddings}" if status.embeddings else "keywords only"),
        "memory": ", ".join(f"{kind} {count:,}" for kind, count in status.counts.items()) or "nothing yet",
    }
    if former := [old for old, new in renames.read(memory.root).items() if new == status.project]:
        rows["project"] += f", formerly {' and '.join(sorted(former))}"
    if documents:
        rows["documents"] = f"{documents:,}, searched where they lie"
    if obstacles:
        rows["commits"] = "stopped, because " + "; and ".join(obstacles)
    rows["backup"] = (
        "; ".join([backup.summary, *backup.problems]) if backup else "none: `agentmem backup URL` makes one"
    )
    rows |= {f"team {team.name}": team.summary for team in teams}
    rows |= {client: f"reconnect it for guards and triggers: `{command}`" for client, command in outdated.items()}
    if memory.distilling.is_recheck_due():
        rows["distilling"] = "an earlier release left atoms that nobody has checked: `agentmem distill --recheck`"
    if proxied.requests:
        rows["proxy"] = str(proxied)
    output.table([*rows.items(), *(("broken", problem) for problem in status.problems)])
    output.skipped(left_out)
