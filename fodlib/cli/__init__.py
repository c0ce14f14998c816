"""The `fodlib` command. Each command imports what it needs when it runs, so that `--help` is instant."""

import atexit
import gc
import io
import os
import re
import sys
import threading
import warnings
from importlib import import_module
from pathlib import Path

import typer

from fodlib.utils.errors import FodlibError

COMMANDS: list[str] = ["reproduce", "data", "reduct", "train", "predict", "evaluate", "course"]

app = typer.Typer(
    help="Recognise small objects, and regenerate two papers on doing so.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for name in COMMANDS:
    app.add_typer(import_module(f"fodlib.cli.{name}").app)


def main() -> None:
    """Run the command line. What the user can fix is reported in one line, without a traceback."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # Windows would write files and pipes in its own code page
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", line_buffering=True)
    warnings.showwarning = _show_warning
    gc.set_threshold(100_000)  # imports make many objects and no garbage
    # jsonschema would take a second to load this grammar of web addresses, which nbformat never uses.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
    # A shell leaves ~ alone in quotes and after =, and a folder of that name is dangerous to delete.
    sys.argv = [
        re.sub(r"^(--[\w-]+=)?~(?=[/\\]|$)", lambda m: f"{m[1] or ''}{Path.home()}", a) for a in sys.argv
    ]
    status = 1
    atexit.register(lambda: _leave(status))
    try:
        status = app(prog_name="fodlib", standalone_mode=False) or 0  # Typer sees to Ctrl-C and closed pipes
    except typer.TyperException as error:
        message = error.format_message()
        status = error.exit_code
        print(message if message.startswith("Usage:") else f"fodlib: {message} See --help.", file=sys.stderr)
    except (FodlibError, OSError) as error:
        print(f"fodlib: {error}", file=sys.stderr)
    sys.exit(status)


def _show_warning(message: Warning | str, *_: object, **__: object) -> None:
    print(f"fodlib: warning: {message}", file=sys.stderr)


def _leave(status: int) -> None:
    gc.freeze()  # tidying memory on the way out only takes time
    if status and threading.active_count() > 1:
        os._exit(status)  # a thread that is still inside OpenCV would make Python's own shutdown abort
