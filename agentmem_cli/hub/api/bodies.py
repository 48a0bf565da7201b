"""What the routes' requests have in common, and how a faulty one is described."""

import json
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, Field, ValidationError, model_validator

from agentmem_cli.curate.stored_messages import Period
from agentmem_cli.errors import UsageError
from agentmem_cli.workspace.text import well_formed

_FAULTS_NAMED = 10


def _in_utc(moment: datetime) -> datetime:
    if not 1970 <= moment.year <= 2199:
        raise ValueError("the year must be from 1970 to 2199")
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


Name = Annotated[str, Field(max_length=256)]
Text = Annotated[str, Field(min_length=1, max_length=8192)]
Moment = Annotated[datetime, AfterValidator(_in_utc)]
Limit = Annotated[int, Field(ge=1, le=100, strict=True)]


class Body(BaseModel):
    """Unknown fields are passed over, and null is the same as absent."""

    @model_validator(mode="before")
    @classmethod
    def _tidied(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        # A client that cuts text to length may cut an emoji in half.
        return {
            name: well_formed(value) if isinstance(value, str) else value
            for name, value in given.items()
            if value is not None
        }


class IdentityBody(Body):
    team_id: Name = ""
    user_id: Name = ""
    agent_id: Name = ""
    session_id: Name = ""
    task_id: Name = ""


class PeriodBody(IdentityBody):
    time_start: Moment | None = None
    time_end: Moment | None = None

    @property
    def period(self) -> Period:
        # Messages are timed to the second, and one said just after the start must not fall before it.
        return Period(self.time_start and self.time_start.replace(microsecond=0), self.time_end)


class PageBody(PeriodBody):
    limit: Limit = 20
    offset: Annotated[int, Field(ge=0, strict=True)] = 0

    @property
    def page(self) -> slice:
        return slice(self.offset, self.offset + self.limit)


class SearchBody(PeriodBody):
    query: Annotated[str, Field(min_length=1, max_length=2048)]
    limit: Limit = 5


B = TypeVar("B", bound=Body)


def fields_of(raw: bytes, headers: Mapping[str, str]) -> dict[str, Any]:
    """The request's JSON, with the identity that its headers give wherever it has none."""
    try:
        fields = json.loads(raw or b"{}")
    except (ValueError, RecursionError):
        raise UsageError("body: not valid JSON") from None
    if not isinstance(fields, dict):
        raise UsageError("body: must be a JSON object")
    for name in IdentityBody.model_fields:
        if fields.get(name) in (None, "") and (sent := headers.get(f"x-tdai-{name.replace('_', '-')}")):
            fields[name] = _header_text(sent)
    return fields


def checked(model: type[B], fields: Mapping[str, Any]) -> B:
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        faults = [
            f"{'.'.join(map(str, fault['loc'])) or 'body'}: {fault['msg'].removeprefix('Value error, ')}"
            for fault in error.errors()[:_FAULTS_NAMED]
        ]
        raise UsageError("; ".join(faults)) from None


def _header_text(value: str) -> str:
    """Headers arrive as Latin-1, though most clients mean UTF-8."""
    try:
        return value.encode("latin-1").decode()
    except UnicodeError:
        return value
