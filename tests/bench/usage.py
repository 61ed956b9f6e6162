"""The CPU time and the peak memory of a process."""

import re
import statistics
from dataclasses import dataclass
from pathlib import Path

import psutil


@dataclass(frozen=True)
class Usage:
    cpu_seconds: float
    peak_megabytes: float

    def __str__(self):
        return f"{self.cpu_seconds:.2f} s of CPU, peak {self.peak_megabytes:.0f} MB"


def usage_of(pid):
    """Returns what a running process has used so far.

    The peak is Linux's `VmHWM`. The peak in `getrusage` would include the parent's memory.
    """
    cpu = psutil.Process(pid).cpu_times()
    peak = re.search(r"VmHWM:\s*(\d+) kB", Path(f"/proc/{pid}/status").read_text())
    return Usage(cpu_seconds=cpu.user + cpu.system, peak_megabytes=int(peak[1]) * 1024 / 1e6)


def median_usage(usages):
    return Usage(
        cpu_seconds=statistics.median(usage.cpu_seconds for usage in usages),
        peak_megabytes=statistics.median(usage.peak_megabytes for usage in usages),
    )
