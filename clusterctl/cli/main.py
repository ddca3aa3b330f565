"""The process: its start, and the one place where failures become exit statuses."""

import atexit
import gc
import os
import sys
from contextlib import suppress
from typing import NoReturn

from clusterctl.cli.signals import end_quietly_on_signals
from clusterctl.errors import ClusterctlError


def main() -> NoReturn:
    """Run the command line."""
    _occupy_closed_streams()
    end_quietly_on_signals()
    _start_quickly()
    status = _run()
    atexit._run_exitfuncs()  # such as matplotlib's, which removes a temporary folder
    with suppress(OSError):
        sys.stderr.flush()
    os._exit(status)  # every file is closed, and tearing down the interpreter takes 0.1 s


def _occupy_closed_streams() -> None:
    """Otherwise the next file to be opened would take a stream's number, and get its text."""
    while (descriptor := os.open(os.devnull, os.O_RDONLY)) <= 2:  # so writing to it still fails
        if descriptor:
            setattr(sys, "stdout" if descriptor == 1 else "stderr", os.fdopen(descriptor, "w"))
    os.close(descriptor)


def _start_quickly() -> None:
    gc.set_threshold(500_000)  # imports make many objects and no garbage
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # our own pool does the threading
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")  # NumPy can reuse what it frees
    sys.meta_path.insert(0, _WithoutPandas())


class _WithoutPandas:
    """pyarrow imports pandas wherever it is installed, which would double a small run's time."""

    def find_spec(self, name: str, path: object, target: object = None) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name=name)


def _run() -> int:
    from clusterctl.cli.app import build_app
    from clusterctl.cli.screen import screen
    from clusterctl.files.write.atomic import writing

    try:
        try:
            build_app(sys.argv[1:2])(prog_name="clusterctl")
        finally:
            with writing("-"):
                sys.stdout.flush()
    except SystemExit as finished:
        return int(finished.code or 0)
    except ClusterctlError as error:
        screen.error(str(error))
        return error.exit_status
    except MemoryError:
        screen.error("out of memory: set --memory-limit to what is free, or use fewer rows")
        return 1
    except OSError as error:
        screen.error(f"{error.filename}: {error.strerror}" if error.filename else str(error))
        return 1
    except Exception as error:
        if os.environ.get("CLUSTERCTL_DEBUG"):
            raise
        reason = str(error).strip().partition("\n")[0]
        screen.error(
            f"unexpected {type(error).__name__}: {reason}. "
            "This is a bug in clusterctl: set CLUSTERCTL_DEBUG=1 to see where"
        )
        return 1
    finally:
        screen.clear_progress()
    return 0
