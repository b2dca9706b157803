"""How a server can fail."""


class ServerError(Exception):
    """The message completes a sentence that begins with the server's name."""


class SessionExpiredError(ServerError):
    """An HTTP server refused a request, without running it, because it has forgotten the session."""
