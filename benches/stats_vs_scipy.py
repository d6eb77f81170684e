"""Time bench-stats and SciPy on the same scores in one run: python benches/stats_vs_scipy.py

Needs cargo, NumPy and SciPy, on Linux. Times are CPU seconds, which other work on the machine
disturbs less than it does the clock. Exits with 1 if a target is missed or the p-values differ.
"""

import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import scipy
from numpy.typing import NDArray
from scipy import stats

ROOT = Path(__file__).resolve().parent.parent


@dataclass(frozen=True)
class Timing:
    answer: float
    seconds: float
    megabytes: float


def build() -> str:
    """Build the Rust side and return its path."""
    command = "cargo build --release -p bench-stats --example stats_timed"
    messages = subprocess.check_output(
        [*command.split(), "--message-format=json-render-diagnostics"], cwd=ROOT
    )
    paths = (json.loads(line).get("executable") for line in messages.splitlines())
    return str(next(path for path in paths if path))


def scores(pairs: int) -> NDArray[np.float64]:
    """Rows of (baseline, idea), on no lattice, with a true gain of one standard error."""
    gain = np.sqrt(2 / pairs)
    return np.random.default_rng(0).normal([0.0, gain], 1.0, size=(pairs, 2))


def time_ours(program: str, task: str, pairs: int, repeats: int) -> Timing:
    """The time includes starting the process and reading the scores."""
    with tempfile.TemporaryFile() as text:
        np.savetxt(text, scores(pairs))
        text.seek(0)
        command = [program, task, str(repeats)]
        with subprocess.Popen(command, stdin=text, stdout=subprocess.PIPE) as process:
            _, status, usage = os.wait4(process.pid, 0)
            answer, _ = process.communicate()
    if status != 0:
        sys.exit(f"{' '.join(command)} failed")
    seconds = (usage.ru_utime + usage.ru_stime) / repeats
    return Timing(float(answer), seconds, usage.ru_maxrss * 1024 / 1e6)


def time_scipy(pairs: int) -> Timing:
    """SciPy gets the differences alone and a vectorised statistic, to be quick."""
    baseline, idea = scores(pairs).T
    start = time.process_time()
    result = stats.permutation_test(
        (idea - baseline,),
        np.mean,
        permutation_type="samples",
        vectorized=True,
        n_resamples=np.inf,
        batch=2**14,
    )
    seconds = time.process_time() - start
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6
    return Timing(float(result.pvalue), seconds, megabytes)


def main() -> int:
    program = build()
    for pairs, repeats in [(8, 20_000), (16, 2_000), (32, 10), (64, 100)]:
        p, interval = (time_ours(program, t, pairs, repeats) for t in ("p", "interval"))
        print(
            f"{pairs} pairs: p {p.seconds * 1e3:.3g} ms, interval {interval.seconds * 1e3:.3g} ms"
        )
    ours = time_ours(program, "p", 20, 10_000)
    p_40 = time_ours(program, "p", 40, 3)
    interval_40 = time_ours(program, "interval", 40, 1)
    large = time_ours(program, "compare", 100_000, 1)
    # Last, because a child's peak memory starts from the size of this process.
    theirs = time_scipy(20)
    ratio = theirs.seconds / ours.seconds
    targets = {
        f"20 pairs: p = {ours.answer}, SciPy {theirs.answer}": ours.answer == theirs.answer,
        f"20 pairs: {ours.seconds * 1e6:.0f} us, SciPy {scipy.__version__} "
        f"{theirs.seconds:.1f} s, {ratio:,.0f} times faster (target 1,000)": ratio >= 1000,
        f"40 pairs: p {p_40.seconds:.3f} s (target 1)": p_40.seconds < 1,
        f"40 pairs: interval {interval_40.seconds:.2f} s (target 10)": interval_40.seconds < 10,
        f"100,000 pairs: compare {large.seconds:.1f} s (target 10)": large.seconds < 10,
        f"100,000 pairs: at most {large.megabytes:.0f} MB (target 200)": large.megabytes < 200,
    }
    for line, met in targets.items():
        print("ok    " if met else "MISSED", line)
    return 0 if all(targets.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
