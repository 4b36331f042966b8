"""The errors that users are meant to read."""

import contextlib
from collections.abc import Iterator

MISSING_REMEDY = "--missing empty counts what is missing as having no results"


class DevkitError(Exception):
    """Base of every error whose message is written for the user."""


class InputError(DevkitError, ValueError):
    """A file or an argument cannot be used as it is."""


class MixedReleasesError(InputError):
    """Two parts of a download number their frames differently."""


class NotAvailableError(DevkitError, LookupError):
    """The download does not hold what was asked for. An empty frame is not this error."""


_EXTRAS = {
    "dask": "'dask[distributed]'",
    "open3d": "open3d",
    "rerun": "rerun-sdk",
    "viz": "av matplotlib",
}
_SYSTEM_LIBRARIES = "libegl1 libgl1 libglib2.0-0 libgomp1 libidn2-0 libudev1 libusb-1.0-0 libx11-6"


@contextlib.contextmanager
def needs(extra: str) -> Iterator[None]:
    """Around a late import: turn its failure into the line that installs what is missing."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise DevkitError(
            f"{error}, which is in the extra {extra!r}; run: pip install {_EXTRAS[extra]}"
        ) from None
    except (ImportError, OSError) as error:
        raise DevkitError(
            f"{extra} cannot load ({error}); on Debian or Ubuntu, run: "
            f"apt-get install {_SYSTEM_LIBRARIES}"
        ) from None
