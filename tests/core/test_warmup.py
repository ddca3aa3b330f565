"""`warmup` reaches every kernel. Its commands run in one fresh process, which lists the rest."""

import pkgutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path


def test_warmup_reaches_every_kernel(tmp_path):
    report = tmp_path / "unreached"
    done = subprocess.run([sys.executable, __file__, report], capture_output=True, cwd=tmp_path)
    assert done.returncode == 0, done.stderr.decode()
    assert not report.read_text().split(), "add a command for these to warmup/examples.py"


def test_each_level_of_this_processor_is_compiled_and_then_used(tmp_path, monkeypatch, cli):
    from clusterctl.cli.app import build_app
    from clusterctl.cli.commands.warmup import examples
    from clusterctl.core.jit.cache import WARMED, is_warmed
    from clusterctl.core.jit.processor import levels

    line = "lvq narrow.csv --class-column group"
    monkeypatch.setenv("CLUSTERCTL_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.delenv("NUMBA_CPU_NAME", raising=False)
    monkeypatch.setattr(examples, "EXAMPLES", ((line,),))
    build_app(["warmup"])(["warmup"], standalone_mode=False)
    assert all(map(is_warmed, levels()))
    for level in levels()[:-1]:  # as if it had been warmed on an older processor
        (tmp_path / "cache" / (WARMED + level)).unlink()
    examples.write_tables(tmp_path)
    assert "Compiling" not in cli(*line.split()).err


def unreached_kernels():
    from numba.extending import is_jitted

    import clusterctl.core
    from clusterctl.cli.app import build_app
    from clusterctl.cli.commands.warmup.examples import EXAMPLES, write_tables

    write_tables(Path())
    for words in (line.split() for lines in EXAMPLES for line in lines):
        build_app(words[:1])(words, standalone_mode=False)
    found = pkgutil.walk_packages(clusterctl.core.__path__, "clusterctl.core.")
    values = [value for each in found for value in vars(import_module(each.name)).values()]
    kernels = set(filter(is_jitted, values))
    assert len(kernels) > 100
    reached = [each for each in kernels if each.signatures]
    for kernel in reached:  # a cached kernel brings its callees with it, without loading them
        named = map(kernel.py_func.__globals__.get, kernel.py_func.__code__.co_names)
        reached += [each for each in named if is_jitted(each) and each not in reached]
    return sorted(f"{each.__module__}.{each.__name__}" for each in kernels - set(reached))


if __name__ == "__main__":
    Path(sys.argv[1]).write_text("\n".join(unreached_kernels()))
