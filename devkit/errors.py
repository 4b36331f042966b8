"""The errors that users are meant to read."""


class DevkitError(Exception):
    """Base of every error whose message is written for the user."""


class InputError(DevkitError, ValueError):
    """A file or an argument cannot be used as it is."""


class MixedReleasesError(InputError):
    """Two parts of a download number their frames differently."""


class NotAvailableError(DevkitError, LookupError):
    """The download does not hold what was asked for. An empty frame is not this error."""
