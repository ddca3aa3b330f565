"""Our side of the EM pass: `gmm_pass.py DATA K`, from correlated Gaussians at the first k rows."""

import sys

import numpy as np

from benchmarks.peers import best_of, read, report
from clusterctl.core.blocks import as_blocks
from clusterctl.core.mixture.components import Components
from clusterctl.core.mixture.em.iteration import Stopping
from clusterctl.core.mixture.em.run import Run, advance

if __name__ == "__main__":
    (_, rows), k = read(sys.argv[1]), int(sys.argv[2])
    blocks, d = as_blocks(rows), rows.shape[1]
    run = Run.at(
        Components.of(np.ones(k), rows[:k], np.array([np.eye(d) + 0.5] * k)),
        "VVV",
        np.full(d, 1e-8),
    )
    seconds, (run,) = best_of(lambda: advance(blocks, [run], Stopping(0.0, 1)))
    report(seconds=seconds, objective=run.convergence.objective)
