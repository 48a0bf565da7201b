"""The request bodies that several routes share, and parsing them."""

import json
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from typing import Annotated, Any, ClassVar, TypeVar

from pydantic import AfterValidator, BaseModel, Field, ValidationError, model_validator

from agentmem_cli.curate.stored_messages import Period
from agentmem_cli.errors import UsageError
from agentmem_cli.workspace.text import well_formed

_MAX_ERRORS_SHOWN = 10


def _in_utc(moment: datetime) -> datetime:
    if not 1970 <= moment.year <= 2199:
        raise ValueError("the year must be from 1970 to 2199")
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


Name = Annotated[str, Field(max_length=256)]
Text = Annotated[str, Field(min_length=1, max_length=8192)]
Moment = Annotated[datetime, AfterValidator(_in_utc)]
Limit = Annotated[int, Field(ge=1, le=100, strict=True)]


class Body(BaseModel):
    """Unknown fields are ignored, and null is the same as absent."""

    @model_validator(mode="before")
    @classmethod
    def _clean(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        # A client that cuts text to length may cut an emoji in half.
        return {
            name: well_formed(value) if isinstance(value, str) else value
            for name, value in given.items()
            if value is not None
        }


class IdentityBody(Body):
    IN_HEADERS: ClassVar[tuple[str, ...]] = ("team_id", "user_id", "agent_id", "session_id", "task_id")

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
        # Messages are stored to the second, so round the start down or one sent just after it would be missed.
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


def parse_fields(raw: bytes, headers: Mapping[str, str], ids: Iterable[str]) -> dict[str, Any]:
    """The request's JSON. Any of `ids` that it lacks is taken from the matching `x-tdai-` header."""
    try:
        fields = json.loads(raw or b"{}")
    except (ValueError, RecursionError):
        raise UsageError("body: not valid JSON") from None
    if not isinstance(fields, dict):
        raise UsageError("body: must be a JSON object")
    for name in ids:
        header = headers.get(f"x-tdai-{name.replace('_', '-')}")
        if header and fields.get(name) in (None, ""):
            fields[name] = _header_text(header)
    return fields


def validate(model: type[B], fields: Mapping[str, Any]) -> B:
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        problems = []
        for problem in error.errors()[:_MAX_ERRORS_SHOWN]:
            field = ".".join(map(str, problem["loc"])) or "body"
            problems.append(f"{field}: {problem['msg'].removeprefix('Value error, ')}")
        raise UsageError("; ".join(problems)) from None


def _header_text(value: str) -> str:
    """Headers arrive as Latin-1, though most clients mean UTF-8."""
    try:
        return value.encode("latin-1").decode()
    except UnicodeError:
        return value
