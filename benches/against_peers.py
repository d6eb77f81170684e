"""Time a whole strict study beside PyTorch and JAX training the same runs.

    pip install -r benches/requirements.txt
    scripts/cargo build --release
    python benches/against_peers.py

Each time runs from the start of a process to its exit. Ours has a cold store and includes the
search, the statistics and the report. The peers get the finished list of runs, so they never wait
for a round of tuning. The contenders take turns, on the cores that this process may use (see
taskset). Exits with 1 if a target is missed or the scores disagree.
"""

import json
import math
import sys
import tempfile
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from statistics import fmean, median
from typing import Any

import harness
from harness import Timing

PEERS = Path(__file__).resolve().parent / "peers"
# How many times faster than each peer we must be.
TARGETS = {
    "tabular": {"PyTorch": 5.0, "JAX": 1.5},
    "dynamics": {"PyTorch": 3.0, "JAX": 1.2},
    "sequence": {"PyTorch": 3.0, "JAX": 1.2},
}
# The chance that one comparison of scores fails for a correct peer.
ALPHA = 0.005
QUICK = ["--protocol", "fixed", "--seeds", "3"]
PEER_ENVIRONMENT = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    # Without bytecode on disk, every import would compile the library again.
    "PYTHONDONTWRITEBYTECODE": "",
    "JAX_PLATFORMS": "cpu",
    "JAX_ENABLE_COMPILATION_CACHE": "false",
    # Freed memory is kept, as in our workers, and not faulted in again at every step.
    "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
    "MALLOC_TRIM_THRESHOLD_": str(1 << 30),
}

Run = dict[str, Any]


@dataclass(frozen=True)
class Contest:
    runs: list[Run]
    timings: dict[str, list[Timing]]
    # Each contender's validation and test score, for each run.
    scores: dict[str, list[list[float]]]


def trained(folder: str) -> tuple[list[Run], list[list[float]]]:
    """The runs of our study, as the peers read them and with rates rising, and our scores."""
    runs = []
    for entry in harness.stored_runs(folder):
        recipe, config, outcome = entry["run"]["recipe"], entry["run"]["config"], entry["outcome"]
        run = {"track": recipe["source"], "seed": entry["run"]["seed"]}
        run["arm"] = (recipe["ideas"] or ["baseline"])[0]
        run |= {knob: config[knob] for knob in ("lr", "epochs", "batch_size")}
        runs.append((run, [outcome["validation"], outcome["test"]]))
    runs.sort(key=lambda pair: tuple(pair[0].values()))
    return [run for run, _ in runs], [scores for _, scores in runs]


def contest(binary: Path, track: str, repeats: int, jax: str, options: list[str]) -> Contest:
    timings: dict[str, list[Timing]] = {"ideabench": [], "PyTorch": [], "JAX": []}
    scores = {}

    def keep(name: str, timing: Timing) -> Timing:
        timings[name].append(timing)
        print(f"{track}, {name}: {timing.seconds:.2f} s", file=sys.stderr)
        return timing

    for _ in range(repeats):
        with tempfile.TemporaryDirectory() as folder:
            keep("ideabench", harness.timed(harness.study(binary, track, folder, *options)))
            runs, scores["ideabench"] = trained(folder)
            listed = f"{folder}/runs.json"
            Path(listed).write_text(json.dumps(runs))
            for name, more in {"PyTorch": [], "JAX": [jax]}.items():
                script = f"{PEERS}/with_{name.lower()}.py"
                timing = harness.timed([sys.executable, script, listed, *more], PEER_ENVIRONMENT)
                scores[name] = json.loads(keep(name, timing).output)["scores"]
    return Contest(runs, timings, scores)


def log_ratios(result: Contest, peer: str, arm: str) -> list[float]:
    """For each seed, the mean log of the peer's error over ours, on validation and test data.

    Runs of one seed share data and weights, so the seed is the independent unit. Only the lower
    half of its rates count: at the higher ones training collapses by chance, which hides a fault.
    """
    seeds: dict[int, list[float]] = {}
    for run, theirs, ours in zip(
        result.runs, result.scores[peer], result.scores["ideabench"], strict=True
    ):
        if run["arm"] == arm:
            # Our store holds null for a run that diverged.
            logs = (math.log(a / (b or math.nan)) for a, b in zip(theirs, ours, strict=True))
            seeds.setdefault(run["seed"], []).append(fmean(logs))
    return [fmean(by_rate[: math.ceil(len(by_rate) / 2)]) for by_rate in seeds.values()]


def agreement(result: Contest, peer: str, arm: str) -> tuple[list[str], bool]:
    """A t-test of the peer's error against ours."""
    # Imported after the timings, since a child's peak memory starts from this process's size.
    from scipy.stats import ttest_1samp

    logs = log_ratios(result, peer, arm)
    test = ttest_1samp(logs, 0)
    low, high = map(math.exp, test.confidence_interval(1 - ALPHA))
    agrees = bool(test.pvalue > ALPHA)
    figures = [f"{math.exp(fmean(logs)):.3f} ({low:.3f} to {high:.3f})", f"{test.pvalue:.2g}"]
    return [*figures, "yes" if agrees else "NO"], agrees


def speed(result: Contest, name: str, target: float | None) -> tuple[list[str], bool]:
    timings = result.timings[name]
    seconds = [timing.seconds for timing in timings]
    ratio = median(seconds) / median(timing.seconds for timing in result.timings["ideabench"])
    compiling = (json.loads(timing.output)["compile_seconds"] for timing in timings)
    met = target is None or ratio >= target
    return [
        f"{median(seconds):.2f} ({min(seconds):.2f} to {max(seconds):.2f})",
        f"{median(compiling):.2f}" if name == "JAX" else "",
        f"{median(timing.cpu_seconds for timing in timings):.1f}",
        f"{max(timing.peak_megabytes for timing in timings):.0f}",
        f"{ratio:.2f}×" if target else "",
        f"{target:g}×, {'met' if met else 'MISSED'}" if target else "",
    ], met


def main() -> int:
    parser = harness.parser(__doc__)
    parser.add_argument("--tracks", nargs="+", choices=list(TARGETS), default=list(TARGETS))
    parser.add_argument("--jax", choices=["processes", "vmap"], default="processes")
    parser.add_argument("--quick", action="store_true", help="6 untuned runs, to try the set-up")
    args = parser.parse_args()
    options = QUICK if args.quick else ["--protocol", "strict"]
    print(f"{harness.machine()}; PyTorch {version('torch')}, JAX {version('jax')} ({args.jax}).")
    print(f"Medians of {args.repeats}, with {' '.join(options)}.", flush=True)

    print("Warming the file cache and Python's bytecode; these do not count:", file=sys.stderr)
    contest(args.binary, "tabular", 1, args.jax, QUICK)
    results = {t: contest(args.binary, t, args.repeats, args.jax, options) for t in args.tracks}
    speeds, agreements, passes = [], [], []
    for track, result in results.items():
        for name in result.timings:
            cells, met = speed(result, name, TARGETS[track].get(name))
            speeds.append([f"`{track}`", str(len(result.runs)), name, *cells])
            passes.append(met)
        for peer in TARGETS[track]:
            for arm in ("baseline", harness.IDEAS[track]):
                cells, agrees = agreement(result, peer, arm)
                agreements.append([f"`{track}`", peer, f"`{arm}`", *cells])
                passes.append(agrees)
    costs = ["seconds (range)", "of which compiling", "CPU seconds", "largest process, MB"]
    harness.print_table(["track", "runs", "contender", *costs, "we are faster", "target"], speeds)
    ratio = f"its error over ours ({1 - ALPHA:.1%} interval)"
    harness.print_table(["track", "peer", "arm", ratio, "p", "agrees"], agreements)
    return 0 if all(passes) else 1


if __name__ == "__main__":
    sys.exit(main())
