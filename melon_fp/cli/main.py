"""Running a command, and ending with an exit status instead of a traceback."""

import sys
from collections.abc import Sequence
from errno import EINVAL, EPIPE

from melon_fp.cli import commands
from melon_fp.cli.arguments import UsageError, parser
from melon_fp.cli.console import abandon_output, in_flags, write
from melon_fp.errors import MelonError

# What a shell reports for a program that SIGINT or SIGPIPE ended.
_INTERRUPTED, _PIPE_CLOSED = 130, 141


def main(arguments: Sequence[str] | None = None) -> int:
    """Run `melon` with these arguments, or the process's own, and return its exit status."""
    if sys.stdout is None:
        return _fail("Standard output is closed. Redirect it to a file instead.")
    try:
        flags = parser().parse_args(arguments)
        getattr(commands, flags.command)(flags)
    except UsageError as error:
        return _fail(str(error), status=2)
    except MelonError as error:
        return _fail(in_flags(str(error), vars(flags)))
    except OSError as error:  # The library explains its own files, which leaves the output stream.
        abandon_output()
        closed = error.errno == EPIPE or (error.errno == EINVAL and sys.platform == "win32")
        return _PIPE_CLOSED if closed else _fail(f"Cannot write the output: {error.strerror}.")
    except MemoryError:
        return _fail("The data does not fit in memory. Use fewer rows or columns.")
    except KeyboardInterrupt:
        return _INTERRUPTED
    return 0


def _fail(message: str, status: int = 1) -> int:
    write(sys.stderr, f"melon: {' '.join(message.splitlines())}\n")
    return status
