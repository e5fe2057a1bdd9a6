"""The command: its set-up, and the one place where errors become exit codes."""

import ctypes
import gc
import os
import re
import sys
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Annotated, NoReturn

import typer

from pipeline._version import __version__
from pipeline.cli import catan, levels, sample, scrabble, verify, wordz
from pipeline.cli.options import PlainGroup
from pipeline.errors import ScorepipeError, reason
from pipeline.interrupts import INTERRUPTED
from pipeline.wording import may_hold_password, visible

# From glibc's malloc.h.
_M_TRIM_THRESHOLD = -1
_M_MMAP_THRESHOLD = -3
_M_ARENA_MAX = -8


wordz.app.add_typer(levels.app)


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(f"scorepipe {__version__}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool,
        typer.Option(
            "--version", help="Print the version.", callback=_print_version, is_eager=True
        ),
    ] = False,
) -> None:
    """Exact batch scoring of Scrabble, Wordz and Catan."""


def _app() -> typer.Typer:
    app = typer.Typer(
        name="scorepipe",
        cls=PlainGroup,
        callback=_root,
        epilog="Example: scorepipe scrabble plays.csv -o scored.csv",
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    explain = typer.Typer(
        help="Show the working for one value.",
        epilog="Example: scorepipe explain scrabble QUIZ -l '0:2;3:3' -w 3",
    )
    for game in (scrabble, wordz, catan):
        explain.add_typer(game.explanations)
    app.add_typer(scrabble.app)
    app.add_typer(wordz.app, name="wordz", cls=PlainGroup)
    app.add_typer(catan.app, name="catan", cls=PlainGroup)
    app.add_typer(verify.app)
    app.add_typer(explain, name="explain", cls=PlainGroup)
    app.add_typer(sample.app)
    return app


def _fail(arguments: Sequence[str], message: str, code: int = 2) -> int:
    # A message may repeat an argument, and that may be a database's address in the wrong place.
    for argument in filter(may_hold_password, arguments):
        secret = re.sub(r"^--[\w-]+=", "", argument)
        for spelling in (secret, " ".join(secret.split()), repr(secret)[1:-1]):
            message = message.replace(spelling, "…")
    with suppress(OSError):
        print(f"scorepipe: {visible(message)}", file=sys.stderr)
    return code


def _invoke(arguments: Sequence[str]) -> int:
    root = typer.main.get_command(_app())
    if "_SCOREPIPE_COMPLETE" in os.environ:
        root.main(prog_name="scorepipe")
    # Typer's own runner would exit 1 on a broken pipe, and print users' text unescaped.
    try:
        with root.make_context("scorepipe", list(arguments) or ["--help"]) as context:
            root.invoke(context)
    except typer.Exit as stop:
        return stop.exit_code if arguments else 2
    return 0


def run(arguments: Sequence[str]) -> int:
    """Run the command that these arguments name, and give its exit code."""
    fail = partial(_fail, arguments)
    try:
        return _invoke(arguments)
    except ScorepipeError as error:
        return fail(str(error))
    except KeyboardInterrupt:
        return fail("Interrupted.", INTERRUPTED)
    except BrokenPipeError:
        return 0
    except MemoryError:
        return fail("Out of memory. Fewer --threads or a smaller --batch-rows need less.")
    except Exception as error:
        if hasattr(error, "format_message"):
            path = getattr(getattr(error, "ctx", None), "command_path", "scorepipe")
            return fail(f"{' '.join(error.format_message().split())} See: {path} --help")
        if isinstance(error, OSError):
            return fail(f"{reason(error)}.")
        if os.environ.get("SCOREPIPE_DEBUG"):
            raise
        return fail(
            f"Internal error ({type(error).__name__}: {reason(error)}). "
            "SCOREPIPE_DEBUG=1 shows where."
        )


def run_and_exit() -> NoReturn:
    """Run the process's own command."""
    tune()
    code = run(sys.argv[1:])
    _flush_streams()
    if code == INTERRUPTED:
        # A normal exit would wait for any thread that is stuck on a pipe.
        os._exit(code)
    # Or the interpreter would search all of pandas for cycles on its way out.
    gc.freeze()
    sys.exit(code)


def _flush_streams() -> None:
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            # Its reader has left. Python flushes again at exit, and would change the exit code.
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def tune() -> None:
    """Set up the garbage collector and the allocator for a batch run, as no library may."""
    # Imports make many lasting objects, and a run makes few cycles; collecting often would cost
    # a short run a sixth.
    gc.set_threshold(1_000_000)
    # Nothing here multiplies large matrices, and the idle threads would spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if sys.platform == "linux":
        with suppress(AttributeError):
            _keep_freed_memory()


def _keep_freed_memory() -> None:
    """Every batch frees and takes the same few megabytes, which glibc would hand back to the
    system and fault in again. This saves up to an eighth of a run, and a sixth of its memory.

    Other C libraries have no `mallopt`.
    """
    mallopt = ctypes.CDLL(None).mallopt
    mallopt(_M_MMAP_THRESHOLD, 32 << 20)
    mallopt(_M_TRIM_THRESHOLD, 64 << 20)
    # With one heap, any thread, in Arrow or in NumPy, can use what another freed.
    mallopt(_M_ARENA_MAX, 1)
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
