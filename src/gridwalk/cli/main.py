"""The `gridwalk` command: its subcommands, and how errors and signals become an exit status."""

import errno
import io
import os
import signal
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import NoReturn

import click

from gridwalk import __version__
from gridwalk.cli import batch, maps, planning, puzzles, qgis, view
from gridwalk.cli.output import BAD_INPUT, INTERRUPTED, NO_ROUTE, complain
from gridwalk.cli.wildcards import expand_arguments
from gridwalk.errors import (
    COMMAND,
    USES_FLAG_NAMES,
    GridwalkError,
    NoRouteError,
    one_line,
    set_context,
)
from gridwalk.limits import has_memory_limit

_COMPLETION = "_GRIDWALK_COMPLETE"
_EXAMPLES = """\b
Examples:
  gridwalk demo
  gridwalk view
  gridwalk beam cave.txt -o cave.png
  gridwalk climb hill.txt --draw
  gridwalk route alps.tif --from 7.748,46.020 --to 7.784,45.983 -o walk.gpx
"""


@click.group(
    commands=[
        *(puzzles.demo_command, puzzles.beam_command, puzzles.climb_command),
        *(view.view_command, maps.info_command, maps.route_command, maps.field_command),
        *(batch.batch_command, batch.matrix_command),
        *(planning.allocate_command, planning.site_command, planning.network_command),
        qgis.qgis_command,
    ],
    epilog=_EXAMPLES,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, prog_name="gridwalk", message="%(prog)s %(version)s")
def gridwalk() -> None:
    """Exact, very fast search on grids: beams, hills, terrain and game maps.

    Exit status: 0 done, 1 no route, 2 bad input, usage or a limit, 130 interrupted.
    """


def run(arguments: Sequence[str]) -> int:
    """Run one command line and give its exit status."""
    if instruction := os.environ.get(_COMPLETION):
        from click.shell_completion import shell_complete

        return shell_complete(gridwalk, {}, "gridwalk", _COMPLETION, instruction)
    try:
        with warnings.catch_warnings(), set_context(USES_FLAG_NAMES, True):
            warnings.showwarning = lambda message, *_, **__: complain(f"warning: {message}")
            words = list(expand_arguments(gridwalk, arguments))
            try:
                # Click's own `main` would report Ctrl-C and a closed pipe as status 1.
                with (
                    set_context(COMMAND, ("gridwalk", *arguments)),
                    gridwalk.make_context("gridwalk", words) as context,
                ):
                    status: int = gridwalk.invoke(context) or 0
            except click.exceptions.Exit as stop:
                status = stop.exit_code
        sys.stdout.flush()
    except click.ClickException as error:
        with suppress(OSError):
            error.show()
        return BAD_INPUT
    except KeyboardInterrupt:
        return INTERRUPTED
    except (GridwalkError, MemoryError, OSError, ImportError, Warning) as error:
        if _is_closed_pipe(error):
            return 0
        complain(_describe(error))
        return NO_ROUTE if isinstance(error, NoRouteError) else BAD_INPUT
    return status


def _is_closed_pipe(error: Exception) -> bool:
    if not isinstance(error, OSError) or error.filename is not None:
        return False
    return error.errno == errno.EPIPE or (os.name == "nt" and error.errno == errno.EINVAL)


class _ClosedOutput(io.TextIOBase):
    """Stands in for a closed standard output, to which `print` would silently write nothing."""

    def write(self, text: str) -> int:
        raise OSError(errno.EBADF, "standard output is closed")


def _describe(error: Exception) -> str:
    if isinstance(error, GridwalkError):
        return str(error)
    if isinstance(error, MemoryError):
        return "out of memory: the work does not fit within the system's limit"
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    if isinstance(error, ImportError):
        return f"a library could not be loaded: {str(error).strip().splitlines()[-1]}"
    return str(error)


class _Terminated(BaseException):
    """The system has asked the process to end."""


@contextmanager
def _unwind_on_termination() -> Iterator[None]:
    """Let SIGTERM and SIGHUP unwind the stack, which removes temporary files, and then end."""
    numbers = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    # A signal that is ignored, as under nohup, stays ignored.
    unhandled = [number for number in numbers if signal.getsignal(number) == signal.SIG_DFL]
    received: list[int] = []

    def unwind(number: int, frame: object) -> None:
        received.append(number)
        if len(received) == 1:
            raise _Terminated

    try:
        for number in unhandled:
            signal.signal(number, unwind)
        yield
    finally:
        for number in unhandled:
            signal.signal(number, signal.SIG_DFL)
        if received:
            signal.raise_signal(received[0])


def main() -> NoReturn:
    # No command multiplies matrices, and OpenBLAS's threads cost time and address space.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Closed standard streams are reopened on the null device. Otherwise an output file could take
    # one's descriptor, and receive whatever C libraries print.
    null = os.open(os.devnull, os.O_RDWR)
    while null <= 2:
        null = os.open(os.devnull, os.O_RDWR)
    sys.stdout = sys.stdout or _ClosedOutput()
    sys.stderr = sys.stderr or open(null, "w", closefd=False)  # noqa: SIM115
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    with _unwind_on_termination():
        try:
            status = run(sys.argv[1:])
        except Exception as error:
            # Python's own status would be 1, which means that there is no route.
            cause = "perhaps for lack of memory" if has_memory_limit() else "please report this"
            complain(f"unexpected {type(error).__name__}: {one_line(error)} ({cause})")
            status = BAD_INPUT
    for stream in sys.stdout, sys.stderr:
        try:
            stream.flush()
        except OSError:
            # Otherwise Python tries again as it exits, and changes the status.
            os.dup2(null, stream.fileno())
    sys.exit(status)
