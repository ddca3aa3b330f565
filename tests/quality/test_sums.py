"""No kernel's sums depend on where its arrays lie. Run `clusterctl warmup` first.

LLVM guards a vectorised loop that writes to memory with a test for overlap, and the test can fail
for arrays that are merely close. The plain loop that then runs adds in another order.
"""

import pickle
import re
from importlib import import_module

import llvmlite.binding as llvm

from clusterctl.core.jit import cache as kernel_cache


def current_kernels():
    """The name and optimised code of each cached kernel that was built from these sources."""
    for file in kernel_cache.cache_folder().glob("clusterctl.core.*.*-????????????????"):
        module, name = file.name.rpartition("-")[0].rsplit(".", 1)
        try:
            import_module(module)
        except ModuleNotFoundError:  # an entry of another version
            continue
        entry = file.read_bytes()
        if kernel_cache.KernelCache(module, name)._seal(entry[32:]) == entry[:32]:
            yield f"{module}.{name}", llvm.parse_bitcode(pickle.loads(entry[32:])[1])


def has_guarded_sum(function):
    blocks = {block.name: str(block) for block in function.blocks}
    reached = [name for name in blocks if name.startswith("vector.memcheck")]
    for name in reached:
        onward = re.findall(r"label %((?:vector|pred)\.[\w.]+)", blocks[name])
        reached += [each for each in onward if each not in reached]
    return any(re.search(r"phi[a-z ]*<\d+ x (double|float)>", blocks[name]) for name in reached)


def test_no_kernel_adds_up_in_a_loop_that_writes():
    kernels = list(current_kernels())
    assert kernels, "no kernel is cached: run `clusterctl warmup`"
    assert not {name for name, code in kernels if any(map(has_guarded_sum, code.functions))}
