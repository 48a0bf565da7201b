import json
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from agentmem_cli.cli import context, output
from agentmem_cli.cli.hits import print_hits
from agentmem_cli.errors import UsageError
from agentmem_cli.workspace.text import decode_text


def command(
    words: Annotated[
        list[str] | None, Argument(metavar="QUERY", help='Words, a question, or a "quoted phrase".')
    ] = None,
    kinds: context.Kinds = None,
    tags: context.Tags = None,
    since: context.Since = None,
    until: context.Until = None,
    branch: context.Branch = None,
    file: context.File = None,
    limit: Annotated[int, Option("--limit", "-n", min=1, metavar="N", help="At most this many hits.")] = 10,
    everything: context.All = False,
    all_projects: context.AllProjects = False,
    budget: context.Budget = None,
    exact: Annotated[bool, Option("--exact", help="Only passages that hold the query as it is written.")] = False,
    strict: Annotated[bool, Option("--strict", help="Only what is very likely relevant, as hooks recall it.")] = False,
    as_of: Annotated[str | None, Option(metavar="DATE", help="What was current on that day.")] = None,
    timeout: Annotated[float | None, Option(min=0, metavar="SECONDS", help="Then answer with what there is.")] = None,
    hops: Annotated[int, Option(min=0, max=5, metavar="N", help="Follow the wiki's links this far from the hits.")] = 0,
    explain: Annotated[bool, Option("--explain", help="Show each signal behind a score.")] = False,
    batch: Annotated[
        str | None, Option(metavar="FILE", help="A JSON string per line in, a JSON array per line out. `-` is stdin.")
    ] = None,
    as_json: context.Json = False,
) -> None:
    """Find the passages that answer a question.

    Example: `agentmem search "why do duplicate webhooks get a 200" --since 3m`
    """
    if bool(words) == bool(batch):
        raise UsageError("give a query, or --batch FILE")
    memory = context.memory()
    queries = _read_batch(batch) if batch else [" ".join(words or ())]
    results = memory.search_many(
        queries,
        kinds=kinds or (),
        tags=tags or (),
        since=since,
        until=until,
        branch=branch,
        file=file,
        limit=limit,
        all=everything,
        all_projects=all_projects,
        budget=budget,
        exact=exact,
        strict=strict,
        as_of=as_of,
        timeout=timeout,
        hops=hops,
    )
    for query, hits in zip(queries, results, strict=True):
        if batch:
            output.as_json([hit.to_json(explain) for hit in hits], one_line=True)
        else:
            print_hits(memory, query, hits, as_json, explain)


def _read_batch(name: str) -> list[str]:
    text = decode_text(sys.stdin.buffer.read() if name == "-" else Path(name).read_bytes())
    queries = []
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip():
            continue
        try:
            query = json.loads(line)
        except (ValueError, RecursionError):
            query = None
        if not isinstance(query, str):
            raise UsageError(f'{name}:{number}: each line must be one JSON string, such as "how do we deploy"')
        queries.append(query)
    return queries
