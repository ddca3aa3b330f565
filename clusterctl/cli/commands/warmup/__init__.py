"""`clusterctl warmup`."""

from clusterctl.cli.command import command
from clusterctl.settings.jobs import Running


@command()
def warmup(running: Running) -> None:
    """Compile every kernel ahead of time.

    Otherwise each command compiles what it needs on its first run. Use this when building a
    container image, or after an upgrade.

    $ clusterctl warmup
    """
    from clusterctl.cli.commands.warmup.examples import rehearse
    from clusterctl.cli.screen import screen
    from clusterctl.core.jit.cache import cache_folder
    from clusterctl.errors import ClusterctlError

    if (folder := cache_folder()) is None:
        raise ClusterctlError("set CLUSTERCTL_CACHE_DIR to a folder that only you can write")
    rehearse()
    screen.show([f"Every kernel is compiled, in {folder}."])
