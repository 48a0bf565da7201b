"""Approving, retiring, restoring, settling and forgetting: one asset, or all that are ticked in a list."""

import secrets
from collections.abc import Sequence

from starlette.responses import Response

from agentmem_cli.curate.batches import Batch, described
from agentmem_cli.errors import NotFoundError, UsageError
from agentmem_cli.hub.pages.browse import asset_page
from agentmem_cli.hub.pages.filters import address
from agentmem_cli.hub.pages.notices import Notice, sentence
from agentmem_cli.hub.pages.page_requests import PageRequest
from agentmem_cli.hub.pages.sections import section_of
from agentmem_cli.hub.pages.sign_ins import keep_latest
from agentmem_cli.workspace.text import one_line

MOST_UNDOABLE = 20
_SEEN = "seen:"  # A form has such a field for each asset, with its stamp from when the page was made.
_DONE = {
    "approve": "Approved {}.",
    "retire": "Retired {}.",
    "restore": "Restored {}.",
    "forget": "Forgot {}.",
    "inbox approve": "Approved {}.",
    "inbox keep": "Kept {}.",
    "inbox reject": "Retired {}.",
    "inbox private": "Kept {} private.",
}


def approve(request: PageRequest) -> Response:
    return _decide(request, "approve", [request.name])


def retire(request: PageRequest) -> Response:
    return _decide(request, "retire", [request.name])


def restore(request: PageRequest) -> Response:
    return _decide(request, "restore", [request.name])


def forget(request: PageRequest) -> Response:
    return _decide(request, "forget", [request.name])


def settle(request: PageRequest) -> Response:
    return _decide(request, f"inbox {request.text('action').removeprefix('inbox ')}", [request.name])


def decide_ticked(request: PageRequest) -> Response:
    action, ticked = request.text("action"), request.fields.getlist("ticked")
    if not ticked:
        raise UsageError("nothing is ticked")
    if action == "forget" and not request.text("confirmed"):
        plan = request.memory.batch("forget", *ticked, dry_run=True)
        return request.page("forget-many", plan=plan, back=request.back or "/")
    return _decide(request, action, ticked)


def ask_to_forget(request: PageRequest) -> Response:
    plan = request.memory.batch("forget", request.memory.show(request.name).path, dry_run=True)
    [asset] = plan.assets
    section = section_of(asset.kind)
    return asset_page(request, "forget", asset, plan=plan, back=address("browse", section.name) if section else "/")


def undo(request: PageRequest) -> Response:
    key = request.text("batch")
    batch = request.sign_in.undoable.get(key)
    if batch is None:
        raise NotFoundError("that can no longer be undone here")
    request.memory.undo(batch)
    request.sign_in.undoable.pop(key, None)
    return request.redirect(request.back or "/", f"Put back {_subject(batch)}.")


def _decide(request: PageRequest, action: str, references: Sequence[str]) -> Response:
    seen = {name.removeprefix(_SEEN): stamp for name, stamp in request.fields.items() if name.startswith(_SEEN)}
    batch = request.memory.batch(action, *references, seen=seen)
    undoable, key = request.sign_in.undoable, ""
    if batch.forgotten:
        undoable.clear()  # They hold whole files, and so perhaps the forgotten words.
    else:
        key = secrets.token_urlsafe(8)
        undoable[key] = batch
        keep_latest(undoable, MOST_UNDOABLE)
    return request.redirect(request.back or _next_page(batch), *_notices(batch, key))


def _next_page(batch: Batch) -> str:
    if batch.forgotten:
        return "/"
    return "/inbox" if batch.action.startswith("inbox ") else address("show", batch.assets[0].path)


def _notices(batch: Batch, undo_key: str) -> list[Notice]:
    done = _DONE[batch.action].format(_subject(batch))
    if batch.superseded:
        done += " This is now superseded:" if len(batch.superseded) == 1 else " These are now superseded:"
    notices = [Notice(done, assets=batch.superseded, undo=undo_key)]
    if batch.still_recalled:
        text = "Agents still recall the team's copy. To remove that too, open it and press Unshare."
        notices.append(Notice(text, "warn", batch.still_recalled))
    if batch.skipped:
        reasons = [sentence(skipped.reason) for skipped in batch.skipped]
        notices.append(Notice(f"Skipped {len(reasons):,}:", "warn", lines=reasons))
    return notices


def _subject(batch: Batch) -> str:
    assets = batch.forgotten.assets if batch.forgotten else batch.assets
    if len(assets) > 1:
        return described(assets)
    [asset] = assets
    return asset.id if batch.forgotten else f"“{one_line(asset.summary or asset.name, 90).rstrip('.')}”"
