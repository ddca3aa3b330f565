"""`clusterctl warmup`."""

import os

from clusterctl.cli.command import command
from clusterctl.settings.jobs import Running


@command()
def warmup(running: Running) -> None:
    """Compile every kernel ahead of time.

    Otherwise each command compiles what it needs on its first run. Use this when building a
    container image, or after an upgrade. On x86-64 the result serves any processor with AVX2.

    $ clusterctl warmup
    """
    from clusterctl.cli.commands.warmup.examples import run_examples
    from clusterctl.cli.screen import screen
    from clusterctl.core.jit.cache import WARMED, cache_folder
    from clusterctl.core.jit.processor import TUNING, levels

    folder, wanted = cache_folder(), [] if "NUMBA_CPU_NAME" in os.environ else levels()
    for level in wanted:
        run_examples({"NUMBA_CPU_NAME": level, "NUMBA_CPU_FEATURES": TUNING})
        (folder / (WARMED + level)).touch()
    if not wanted:
        run_examples({})
    screen.show(
        [f"Every kernel is compiled for {' and '.join(wanted) or 'this processor'}, in {folder}."]
    )
