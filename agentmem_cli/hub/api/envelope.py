"""The JSON envelope around every answer of the API."""

import json
import secrets
from datetime import UTC, datetime
from typing import Any

from starlette.responses import Response

PREFIXES = ("/v3", "/v2")

Data = dict[str, Any]


def is_api(path: str) -> bool:
    return path.startswith(tuple(f"{prefix}/" for prefix in PREFIXES))


def success(data: Data | None) -> Response:
    status = 500 if data and data.get("isError") else 200  # The API reports a failed code tool with status 500.
    return _answer(status, 0, "ok", {} if data is None else {"data": data})


def failure(status: int, message: str) -> Response:
    server_error = {"trace_id": secrets.token_hex(16), "retryable": status == 503} if status >= 500 else {}
    return _answer(status, status, message, {"data": None, **server_error})


def refusal(code: int, message: str, data: Data | None = None) -> Response:
    """A skill route's five-digit code, which travels with status 200."""
    return _answer(200, code, message, {"data": data})


def timestamp(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def milliseconds(moment: datetime) -> int:
    return int(moment.timestamp() * 1000)


def _answer(status: int, code: int, message: str, more: Data) -> Response:
    body = {"code": code, "message": message, "request_id": f"req-{secrets.token_hex(8)}", **more}
    return Response(json.dumps(body), status, media_type="application/json")
