"""Times whole commands against a peer, in turn, so that both meet the same load."""

import os
import statistics
import subprocess
import sys
import time

BOUNDCALC = [sys.executable, "-m", "boundcalc"]


def measure(command):
    """Seconds, and peak memory in kilobytes, of one run."""
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise SystemExit(f"failed: {command}")
    return time.perf_counter() - start, usage.ru_maxrss


def compare(label, command, peer, *, most, memory=False, repeats=5):
    """Prints the median ratio to the peer, and returns whether it meets the target."""
    measure(command)  # warms the caches of the disk and of the byte code
    pairs = [(measure(command)[memory], measure(peer)[memory]) for _ in range(repeats)]
    ratio = statistics.median(ours / theirs for ours, theirs in pairs)
    print(f"{label:58} {ratio:6.2f}x  (target {most}x)  {'ok' if ratio <= most else 'MISSED'}")
    return ratio <= most
