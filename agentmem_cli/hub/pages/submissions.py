"""What every form goes through: it is done once, and its warnings and errors reach the person who sent it."""

import asyncio
from collections.abc import Callable

from starlette.responses import Response

from agentmem_cli.errors import AgentmemError
from agentmem_cli.hub.pages.notices import Answer, Notice, RefusedForm, logged_warnings, sentence
from agentmem_cli.hub.pages.page_requests import PageRequest
from agentmem_cli.hub.pages.sign_ins import keep_latest
from agentmem_cli.hub.server import HttpError
from agentmem_cli.network import same_secret
from agentmem_cli.workspace.text import digest

Page = Callable[[PageRequest], Response]
MOST_REMEMBERED = 100


async def submit(page: Page, request: PageRequest) -> Response:
    """Each page gives its forms a new `once`. So the same fields again are a double click, and get the same answer."""
    sign_in, server = request.sign_in, request.sign_ins.server
    if not same_secret(request.text("csrf"), sign_in.csrf):
        raise HttpError(403, "this form is from an earlier sign-in or another workspace: load its page again")
    if not request.text("once"):
        return _deliver(request, await server.in_thread(lambda: _handle(page, request)))

    key = digest(ascii((request.http.url.path, request.fields.multi_items())), length=32)
    if key not in sign_in.submissions:
        sign_in.submissions[key] = asyncio.ensure_future(server.in_thread(lambda: _handle(page, request)))
        keep_latest(sign_in.submissions, MOST_REMEMBERED)
    is_done = False
    try:
        answer = await asyncio.shield(sign_in.submissions[key])
        is_done = answer.response.status_code == 303
        return _deliver(request, answer)
    finally:
        if not is_done:  # A preview or an error page changed nothing, and is worked out afresh next time.
            sign_in.submissions.pop(key, None)


def _handle(page: Page, request: PageRequest) -> Answer:
    sign_in = request.sign_in
    with logged_warnings() as warnings:
        try:
            response = page(request)
        except AgentmemError as error:
            if not request.back:
                raise
            response = _refuse(request, sentence(error))
    if response.status_code != 303:
        return Answer(response, [], None)
    sign_in.inbox_count = None
    return Answer(response, sign_in.notices + warnings, sign_in.refused)


def _deliver(request: PageRequest, answer: Answer) -> Response:
    """The page that a first click was loading may have used the notices up, and the second click replaces it."""
    request.sign_in.notices, request.sign_in.refused = answer.notices, answer.refused
    return answer.response


def _refuse(request: PageRequest, problem: str) -> Response:
    """Return to the form's page. A form that has fields to type in names itself, and gets them back."""
    if not request.text("form"):
        return request.redirect(request.back, Notice(problem, "bad"))
    request.sign_in.refused = RefusedForm(request.text("form"), problem, dict(request.fields))
    return request.redirect(request.back)
