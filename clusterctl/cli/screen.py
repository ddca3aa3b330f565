"""All that is said on standard error: summary, progress, warnings and errors."""

import logging
import sys
import threading
from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING

from clusterctl.cli.layout import print_parts
from clusterctl.text import Part, harmless

if TYPE_CHECKING:
    from rich.progress import Progress

COMPILING = "Compiling kernels. This happens once; `clusterctl warmup` does it ahead of time."


class Screen(logging.Handler):
    """Standard error. As a log handler, it hears when the core starts compiling."""

    def __init__(self) -> None:
        super().__init__()
        self.quiet = False
        self._bar: Progress | None = None
        self._bar_lock = threading.Lock()
        self._compiling = 0
        logging.getLogger("clusterctl.compiling").addHandler(self)
        logging.getLogger("clusterctl.compiling").setLevel(logging.INFO)

    def show(self, parts: Iterable[Part]) -> None:
        """Print lines and tables, unless told to be quiet."""
        self.clear_progress()
        if not self.quiet:
            with suppress(OSError):  # a log that is closed or full must not cost the results
                print_parts(parts, sys.stderr)

    def warn(self, *messages: str) -> None:
        """Print warnings, even when quiet."""
        for message in messages:
            self._line(f"warning: {message}")

    def error(self, message: str) -> None:
        """Print why the run failed."""
        self._line(f"error: {message}")

    def progress(self, stage: str, done: float, total: float | None) -> None:
        """Show a bar, on a terminal only."""
        if self.quiet or not sys.stderr.isatty():
            return
        with self._bar_lock:
            self._bar = self._bar or _new_bar()
            (task,) = self._bar.tasks
            task.total = total
            self._bar.update(task.id, description=stage, completed=done)

    def clear_progress(self) -> None:
        """Take the bar away, before anything else is written to the terminal."""
        with self._bar_lock:
            if self._bar is not None:
                self._bar.stop()
            self._bar = None

    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno >= logging.WARNING:  # the kernels cannot be kept, so it is not "once"
            self.warn(record.getMessage())
        elif not self._compiling and not self.quiet:
            self._line(COMPILING)
        self._compiling += 1
        if self._bar:  # there is none while rows may be going to the terminal
            self.progress(f"compiling kernel {self._compiling}", 0, None)

    def _line(self, text: str) -> None:
        self.clear_progress()
        with suppress(OSError):
            print(harmless(text), file=sys.stderr)


def _new_bar() -> "Progress":
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

    bar = Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    )
    bar.add_task("", total=None)
    bar.start()
    bar.console.show_cursor()  # so that no way of dying can leave it hidden
    return bar


screen = Screen()
