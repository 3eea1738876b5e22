"""CPU time and peak memory, measured the same way for us and for a peer."""

import os
import subprocess
import sys
import tracemalloc
from collections.abc import Callable, Sequence
from pathlib import Path
from time import process_time
from timeit import repeat
from typing import Any

Job = Callable[[Sequence[Any]], object]

_ROUNDS = 6
_PROBE = """
import time, spacy, torch
def peak(): return int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) * 1024
before, start = peak(), time.process_time()
{code}
print(time.process_time() - start, peak() - before)
"""


def race(jobs: Sequence[Job], inputs: Sequence[Sequence[Any]]) -> list[float]:
    """Each job's seconds on its inputs, which are the same texts in the form that it takes.

    The jobs take turns on slices. The first slice warms up and is not timed; no text comes twice.
    """
    seconds = [0.0] * len(jobs)
    for turn in range(_ROUNDS):
        for k, (job, own) in enumerate(zip(jobs, inputs, strict=True)):
            part, start = own[turn::_ROUNDS], process_time()
            job(part)
            seconds[k] += (process_time() - start) * (turn > 0)
    return seconds


def timed_size(texts: Sequence[Any]) -> int:
    """How much of `texts` a race times."""
    return sum(len(text) for k, text in enumerate(texts) if k % _ROUNDS)


def each(function: Callable[[Any], object]) -> Job:
    return lambda texts: exhaust(map(function, texts))


def exhaust(results: Any) -> None:
    for _ in results:
        pass


def least_seconds(job: Callable[[Any], object], given: Any) -> float:
    return min(repeat(lambda: job(given), timer=process_time, number=1, repeat=3))


def peak_bytes(job: Callable[[Any], object], given: Any) -> int:
    """The most that Python, numpy and spaCy hold at once for a job."""
    tracemalloc.start()
    try:
        job(given)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def in_new_process(code: str, **environment: str) -> tuple[float, float]:
    """The seconds and the peak bytes that `code` takes above `import spacy, torch`. Linux only."""
    command = [sys.executable, "-c", _PROBE.format(code=code)]
    output = subprocess.check_output(command, env=os.environ | environment, text=True)
    seconds, size = output.split()[-2:]
    return float(seconds), float(size)


def resident_bytes() -> int:
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")
