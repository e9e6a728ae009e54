"""The ways in which a job ends early, and how each is told to the user and to scripts."""

from __future__ import annotations

import errno
import traceback

from hpcsimmap.errors import InputError

FAILED = 1
BAD_INPUT = 2
#: EX_TEMPFAIL: finished work is saved, and the same command resumes.
INTERRUPTED = 75


class Interrupted(KeyboardInterrupt):
    """A signal stopped the job. Not an Exception, so that no task mistakes it for its own failure."""


class JobError(RuntimeError):
    """An unexpected exception in a job, as text that can pass between ranks."""


def portable(error: BaseException, place: str) -> BaseException:
    """The error in a form that any rank can unpickle and raise."""
    plain = _plain(error, place)
    for note in getattr(error, "__notes__", ()):
        plain.add_note(note)
    return plain


def _plain(error: BaseException, place: str) -> BaseException:
    if isinstance(error, JobError):
        return JobError(str(error))
    if isinstance(error, InputError):
        return InputError(str(error))
    if isinstance(error, OSError) and error.errno:
        return OSError(error.errno, error.strerror, error.filename)
    if isinstance(error, MemoryError):
        return MemoryError(str(error))
    if isinstance(error, KeyboardInterrupt):
        return Interrupted(*error.args)
    trace = "".join(traceback.format_exception(error)).rstrip()
    return JobError(f"{place} raised {type(error).__name__}: {error}\n{trace}")


def explain(error: BaseException) -> tuple[str, int]:
    """The message for standard error, and the exit status."""
    notes = "".join(f"\n{note}" for note in getattr(error, "__notes__", ()))
    if isinstance(error, KeyboardInterrupt):
        return f"hpcsimmap: stopped by {str(error) or 'SIGINT'}{notes}", INTERRUPTED
    status = BAD_INPUT if isinstance(error, InputError) else FAILED
    cause = str(error)
    if isinstance(error, MemoryError):
        cause = "out of memory; ask for fewer maps or ranks, or for more memory"
    elif isinstance(error, OSError) and error.strerror:
        cause = f"{error.filename}: {error.strerror}" if error.filename else error.strerror
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            cause += "; free some space or raise the quota"
    return f"hpcsimmap: error: {cause}{notes}", status
