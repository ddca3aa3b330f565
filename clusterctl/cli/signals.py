"""Ending at once, quietly and tidily, when told to.

A Python handler would wait for the running kernel to return, so a thread of its own takes signals.
"""

import os
import signal
import threading
from typing import NoReturn

from clusterctl.cli.screen import screen
from clusterctl.files.write.atomic import discard_unfinished

ENDINGS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT, signal.SIGXCPU)


def end_quietly_on_signals() -> None:
    """Call before any other thread starts, as threads inherit the blocked signals."""
    heeded = {number for number in ENDINGS if signal.getsignal(number) != signal.SIG_IGN}
    for number in (*heeded, signal.SIGPIPE):
        signal.signal(number, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_BLOCK, {*heeded, signal.SIGPIPE})
    threading.Thread(target=lambda: die_of(signal.sigwait(heeded)), daemon=True).start()


def die_of(number: int) -> NoReturn:
    """Remove unfinished files, then end as the signal itself would have."""
    discard_unfinished()
    screen.clear_progress()
    signal.pthread_sigmask(signal.SIG_UNBLOCK, {number})
    signal.raise_signal(number)
    os._exit(128 + number)  # a container's first process is immune to its own signals
