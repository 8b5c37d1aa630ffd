"""The ways in which work ends early, or goes on with a warning."""

import errno


class InputError(ValueError):
    """A mistake in the data or the options. The message is plain text that names the cause and the fix."""


class ChangedColumnsWarning(UserWarning):
    """A column that matters to the model has plainly changed its meaning since training."""


class Cancelled(Exception):
    """The user stopped the work."""


class OutOfDate(InputError):
    """A change was meant for saved work that has since been deleted or changed, and was not made."""

    def __str__(self) -> str:
        return f"This page was out of date: {self.args[0]}, perhaps in another tab. Nothing was changed."


def explain_os_error(error: OSError) -> str:
    """The cause and the fix, without the file's name."""
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        return "The disk is full. Free some space, and try again."
    if error.errno == errno.EROFS:
        return "The disk is read-only. Make it writable, or use another."
    if isinstance(error, PermissionError):
        return "The file or its folder is read-only, or closed to this account. Check its permissions."
    return f"{error.strerror or error}. Check the path and the disk."
