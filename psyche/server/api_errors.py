"""Error responses, in OpenAI's format."""

from typing import Any

from starlette.responses import JSONResponse

from psyche import log
from psyche.types import errors

_STATUSES: dict[type[Exception], tuple[int, str | None]] = {
    errors.WindowError: (400, "context_length_exceeded"),
    errors.InputError: (400, None),
    errors.BusyError: (429, "rate_limit_exceeded"),
    errors.PsycheError: (503, None),
}
_ERROR_TYPES = {429: "rate_limit_error", 500: "server_error", 503: "server_error"}


class ApiError(Exception):
    def __init__(
        self, status: int, message: str, *, param: str | None = None, code: str | None = None
    ) -> None:
        super().__init__(message)
        self.status, self.param, self.code = status, param, code

    @classmethod
    def of(cls, error: Exception) -> "ApiError":
        if isinstance(error, ApiError):
            return error
        status, code = next(
            (found for kind, found in _STATUSES.items() if isinstance(error, kind)), (500, None)
        )
        return cls(status, log.explain(error), code=code)

    @property
    def body(self) -> dict[str, Any]:
        kind = _ERROR_TYPES.get(self.status, "invalid_request_error")
        return {"error": {"message": str(self), "type": kind, "param": self.param, "code": self.code}}

    @property
    def response(self) -> JSONResponse:
        headers = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "5"}}.get(self.status)
        return JSONResponse(self.body, self.status, headers)
