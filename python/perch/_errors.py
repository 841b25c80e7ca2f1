"""An exception for each of libperch's kinds of error."""

import errno


class Error(OSError):
    """What libperch could not do, and why."""


class InvalidError(Error):
    """An argument is wrong."""


class NotFoundError(Error, FileNotFoundError):
    """There is no such file, process or event."""


class PermissionDeniedError(Error, PermissionError):
    """The kernel refused, or the file belongs to another user."""


class DamageError(Error):
    """The file is cut short, is corrupt, or is not a recording."""


class UnsupportedError(Error):
    """The machine, the recording or the library lacks what is needed."""


class ExhaustedError(Error):
    """Descriptors or lockable memory have run out, or another limit is reached."""


_CLASSES: dict[int, type[Error]] = {
    errno.EINVAL: InvalidError,
    errno.ENOENT: NotFoundError,
    errno.EACCES: PermissionDeniedError,
    errno.EBADMSG: DamageError,
    errno.ENOTSUP: UnsupportedError,
    errno.ENOSPC: ExhaustedError,
}


def class_for(kind: int) -> type[Error]:
    return _CLASSES.get(kind, Error)


for _class in Error, *_CLASSES.values():
    _class.__module__ = "perch"
