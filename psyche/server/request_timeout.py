"""Closes HTTP connections whose request does not arrive in time."""

import asyncio

from uvicorn.protocols.http.h11_impl import H11Protocol

REQUEST_SECONDS = 30
"""The time to send a whole request, counted from connecting or from the end of the previous response."""


class RequestTimeoutProtocol(H11Protocol):
    """Uvicorn's HTTP protocol, with a time limit on each request and none on a response.

    Uvicorn's own keep-alive timer starts only after a response, and the next byte to arrive cancels it.
    Middleware cannot fill the gap, because it sees no connection until the headers are complete.
    """

    _request_timer: asyncio.TimerHandle

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._start_request_timer()

    def on_response_complete(self) -> None:
        self._request_timer.cancel()
        self._start_request_timer()
        super().on_response_complete()

    def connection_lost(self, exc: Exception | None) -> None:
        self._request_timer.cancel()
        super().connection_lost(exc)

    def _start_request_timer(self) -> None:
        self._request_timer = self.loop.call_later(REQUEST_SECONDS, self._close_if_request_incomplete)

    def _close_if_request_incomplete(self) -> None:
        awaiting_headers = self.cycle is None or self.cycle.response_complete
        if awaiting_headers or self.cycle.more_body:
            self.transport.close()
