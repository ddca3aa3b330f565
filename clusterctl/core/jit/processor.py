"""The processors that kernels are compiled for.

Code for one model of processor would be compiled again on the next. On x86-64, kernels are compiled
for a level of the instruction set instead, which every current processor shares with many others.
"""

import llvmlite.binding as llvm
import numba

from clusterctl.core.jit.cache import is_warmed

_V3 = ("avx2", "bmi", "bmi2", "f16c", "fma", "lzcnt", "movbe")
LEVELS = {  # the fastest first, each with the instructions that it needs
    "x86-64-v4": (*_V3, "avx512bw", "avx512cd", "avx512dq", "avx512f", "avx512vl"),
    "x86-64-v3": _V3,
}
TUNING = "-prefer-256-bit"  # loops may use the widest registers that the level has


def levels() -> list[str]:
    """Those that this processor can run, the fastest first."""
    if not llvm.get_process_triple().startswith("x86_64"):
        return []
    present = llvm.get_host_cpu_features()
    return [level for level, needed in LEVELS.items() if all(map(present.get, needed))]


def choose_level() -> None:
    """Set Numba's target, unless the user has: the fastest level that is warmed, if any is."""
    if numba.config.CPU_NAME is None and (possible := levels()):
        numba.config.CPU_NAME = next(filter(is_warmed, possible), possible[0])
        numba.config.CPU_FEATURES = TUNING
