"""Run a command, then print its seconds and peak megabytes.

It is a process of its own, and a small one, because a child's peak memory starts at its parent's.
"""

import resource
import subprocess
import sys
import time

start = time.perf_counter()
status = subprocess.call(sys.argv[1:])
seconds = time.perf_counter() - start
print(f"\n{seconds} {resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024}")
sys.exit(status)
