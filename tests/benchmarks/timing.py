"""Times whole commands against a peer, in turn, so that both meet the same load."""

import compileall
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

BOUNDCALC = [sys.executable, "-m", "boundcalc"]


def compile_package():
    """As in an installed package, and as for the peers, even where Python writes no byte code."""
    compileall.compile_dir(Path(__file__).parents[2] / "boundcalc", quiet=1)


def measure(command):
    """Seconds, and peak memory in kilobytes, of one run."""
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise SystemExit(f"failed: {command}")
    return time.perf_counter() - start, usage.ru_maxrss


def compare(label, command, peer, *, most, memory=False, repeats=3):
    """Prints the median ratio to the peer, and returns whether it meets the target."""
    measure(command)  # warms the disk's cache
    pairs = [(measure(command)[memory], measure(peer)[memory]) for _ in range(repeats)]
    ratio = statistics.median(ours / theirs for ours, theirs in pairs)
    print(f"{label:58} {ratio:6.2f}x  (target {most}x)  {'ok' if ratio <= most else 'MISSED'}")
    return ratio <= most
