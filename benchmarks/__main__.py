"""Print the speed table: each job's ratio to its fastest peer, peak memory and both objectives."""

import argparse
import pkgutil
import re
from dataclasses import replace
from importlib import import_module

from benchmarks import jobs
from benchmarks.data import STYLES
from benchmarks.harness import measure

HEADER = "Job|Rows × columns|Data|Peer|Seconds|Ratio|Target|Peak MB|Objective"
MEMORY_ALLOWANCE = 300


def arguments():
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="only jobs whose name matches")
    parser.add_argument("--style", choices=STYLES, action="append", help="other data; repeatable")
    parser.add_argument("--seed", type=int, default=0, help="another draw of the data")
    parser.add_argument("--repeats", type=int, default=2, help="rounds after the first")
    parser.add_argument("--ours", action="store_true", help="leave out the peers")
    parser.add_argument("--prepare", action="store_true", help="only write the input files")
    return parser.parse_args()


def all_jobs():
    for module in pkgutil.iter_modules(jobs.__path__):
        yield from import_module(f"{jobs.__name__}.{module.name}").JOBS


def cells(job, data, timings):
    """One row of the table. Where there are two figures, ours is first."""
    ours = timings.pop("clusterctl")
    name, peer = min(timings.items(), key=lambda each: each[1], default=("", ours))
    ratio = peer.seconds / ours.seconds
    heavy = ours.megabytes > max(peer.megabytes, MEMORY_ALLOWANCE)
    objectives = [each.objective for each in (ours, peer) if each.objective is not None]
    return [
        job.name,
        f"{data.rows:,} × {data.columns}",
        data.style,
        name,
        f"{ours.seconds:.3g} / {peer.seconds:.3g}",
        f"{ratio:.1f}×" if ratio >= 1 else f"{ratio:.2f}×",
        f"{job.target:.2g}×" + (" missed" if timings and ratio < job.target else ""),
        f"{ours.megabytes:.0f} / {peer.megabytes:.0f}" + (" over" if heavy else ""),
        " / ".join(f"{each:.9g}" if isinstance(each, float) else str(each) for each in objectives),
    ]


def main():
    chosen = arguments()
    print(f"| {HEADER.replace('|', ' | ')} |\n{'|---' * len(HEADER.split('|'))}|")
    for job in all_jobs():
        for style in (chosen.style or job.styles) if re.search(chosen.pattern, job.name) else ():
            data = replace(job.data, style=style, seed=chosen.seed)
            data.file()
            if not chosen.prepare:
                timings = measure(job, data, chosen.repeats, peers=not chosen.ours)
                print(f"| {' | '.join(cells(job, data, timings))} |", flush=True)


main()
