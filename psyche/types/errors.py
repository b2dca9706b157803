"""Failures that a user can act on."""


class PsycheError(Exception):
    """A failure whose message names the cause and the fix, and is shown to the user as it is.

    The message is also logged. So anything that might quote a conversation goes in `add_note`, whose text is
    shown but never logged.
    """


class ConfigError(PsycheError):
    """A setting is unknown or has a bad value."""


class HomeError(PsycheError):
    """The home cannot be used."""


class HomeInUseError(HomeError):
    """Another process holds the home's lock."""


class StoreError(PsycheError):
    """The database cannot be read or written."""


class DamageError(StoreError):
    """The database is damaged, empty or missing."""


class BadBackupError(PsycheError):
    """A file that should be a backup is damaged, or is something else."""


class ModelError(PsycheError):
    """The chat model is missing, will not load, or failed."""


class DownloadError(PsycheError):
    """A model could not be fetched."""


class WorkerError(PsycheError):
    """A child process died, or met a fault it could not explain."""


class InputError(PsycheError):
    """A message was refused, so the sender should get it back to change."""


class UnreadableError(PsycheError):
    """A file has no text that Psyche can use. The message speaks of it as "it"."""


class WindowError(InputError):
    """A caller's newest turn does not fit the model's window."""


class BusyError(PsycheError):
    """Too many requests are waiting."""


class LinkError(PsycheError):
    """The mind is in another process, and cannot be reached."""
