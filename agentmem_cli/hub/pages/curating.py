"""Changing one asset. Each step is the facade's, so it makes the commit that the command would."""

import difflib

from starlette.responses import Response

from agentmem_cli.errors import ConflictError, UsageError
from agentmem_cli.hub.pages.browsing import asset_page
from agentmem_cli.hub.pages.markup import address
from agentmem_cli.hub.pages.visits import Visit
from agentmem_cli.hub.server import status_of
from agentmem_cli.workspace import frontmatter
from agentmem_cli.workspace.text import digest


def remember(visit: Visit) -> Response:
    atom = visit.memory.remember(visit.text("text"), type=visit.text("type") or "fact")
    return visit.go(address("show", atom.path), "Remembered.")


def editor(visit: Visit) -> Response:
    return _editor(visit)


def save(visit: Visit) -> Response:
    memory, text = visit.memory, visit.text("text")
    before = memory.source(visit.name)
    try:
        if digest(before) != visit.text("base"):
            raise ConflictError("it changed while you were editing it")
        if not text.strip():
            raise UsageError("the text is empty: retire it or forget it instead")
        after = text if visit.text("whole") else frontmatter.set_body(before, text)
        asset = memory.replace_source(visit.name, before, after)
    except (ConflictError, UsageError) as error:
        return _editor(visit, text, error)
    return visit.go(address("show", asset.path), "Saved." if after != before else "Nothing was changed.")


def _editor(visit: Visit, unsaved: str | None = None, error: ConflictError | UsageError | None = None) -> Response:
    source, whole = visit.memory.source(visit.name), bool(visit.text("whole"))
    stored = source if whole else frontmatter.split(source).body
    text = stored if unsaved is None else unsaved
    is_conflict = isinstance(error, ConflictError)
    changes = list(difflib.unified_diff(stored.splitlines(), text.splitlines(), lineterm=""))[2:] if is_conflict else []
    return asset_page(
        visit,
        "edit",
        visit.memory.show(visit.name),
        status_of(error, 409) if error else 200,
        text=text,
        base=digest(source),
        whole=whole,
        error=f"Not saved: {str(error).removeprefix('not saved: ')}." if error else "",
        theirs=stored if is_conflict else None,
        changes="\n".join(changes),
    )


def approve(visit: Visit) -> Response:
    return visit.go(address("show", visit.memory.approve(visit.name).path), "Approved. Agents can now recall it.")


def retire(visit: Visit) -> Response:
    return visit.go(address("show", visit.memory.retire(visit.name).path), "Retired. Agents no longer recall it.")


def restore(visit: Visit) -> Response:
    return visit.go(address("show", visit.memory.restore(visit.name).path), "Restored.")


def ask_to_forget(visit: Visit) -> Response:
    asset = visit.memory.show(visit.name)
    return asset_page(visit, "forget", asset, derived=visit.memory.layers.derived_from(asset.path))


def forget(visit: Visit) -> Response:
    forgotten = visit.memory.forget(visit.name)
    copies = "".join(f" The team {team} still has its copy." for team in forgotten.shared_with)
    return visit.go("/", f"Forgot {', '.join(asset.id for asset in forgotten.assets)}.{copies}")
