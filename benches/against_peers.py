"""Time a whole strict study beside PyTorch and JAX training the same runs.

    pip install -r benches/requirements.txt
    scripts/cargo build --release --bins --example first_idea
    python benches/against_peers.py --text austen.txt

Each time runs from the start of a process to its exit. Ours has a cold store and includes the
search, the statistics and the report. The peers get the finished list of runs, so they never wait
for a round of tuning. That list is of a study with one job, which trains no run ahead of need. The
contenders take turns, on the cores that this process may use (see taskset). With --earlier, another
build of ideabench answers the same question at the same budget, with its own runs. Text is trained
for --text-steps, and the tracks for their default epochs.
Exits with 1 if a target is missed or the scores disagree.
"""

import json
import math
import sys
import tempfile
from argparse import Namespace
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from statistics import fmean, median
from typing import Any

import harness
from harness import Timing

PEERS = Path(__file__).resolve().parent / "peers"
# The chance that one comparison of scores fails for a correct peer.
ALPHA = 0.005
# How many times faster we must be than with one job, and than the earlier build.
OWN_TARGETS = {"one job": 1.7, "earlier": 2.0}
KNOBS = ("lr", "epochs", "steps", "batch_size")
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
class Study:
    track: str
    idea: str
    # How many times faster than PyTorch and than JAX we must be.
    targets: tuple[float, float]
    # The example that holds the idea, if it is not a stock one.
    example: str = ""

    def command(self, binary: Path, text: Path | None) -> harness.Command:
        program = binary.parent / "examples" / self.example if self.example else binary
        if self.track == "text":
            return [program, "run", self.idea, "--data", str(text)]
        return [program, "run", self.idea, "--track", self.track]


STUDIES = {
    "tabular": Study("tabular", "gelu", (10, 3)),
    "dynamics": Study("dynamics", "cosine_decay", (6.5, 3.5)),
    "sequence": Study("sequence", "gelu", (3.2, 3)),
    "text": Study("text", "gelu", (2.5, 1.8)),
    "tabular-tch": Study("tabular", "smooth", (6, 2.5), example="first_idea"),
    "text-tch": Study("text", "muon", (2, 1.5)),
}


@dataclass(frozen=True)
class Contest:
    runs: list[Run]
    timings: dict[str, list[Timing]]
    # Each contender's validation and test score, for each run.
    scores: dict[str, list[list[float]]]
    earlier_runs: int


def trained(folder: str, study: Study, text: Path | None) -> tuple[list[Run], list[list[float]]]:
    """The runs of our study, as the peers read them and with rates rising, and our scores."""
    runs = []
    for entry in harness.stored_runs(folder):
        recipe, config, outcome = entry["run"]["recipe"], entry["run"]["config"], entry["outcome"]
        run = {"track": study.track, "file": str(text), "seed": entry["run"]["seed"]}
        run["arm"] = (recipe["ideas"] or ["baseline"])[0]
        run |= {knob: config[knob] for knob in KNOBS if knob in config}
        runs.append((run, [outcome["validation"], outcome["test"]]))
    runs.sort(key=lambda pair: tuple(pair[0].values()))
    return [run for run, _ in runs], [scores for _, scores in runs]


def contest(title: str, args: Namespace, repeats: int, options: list[str]) -> Contest:
    study, scores, earlier_runs = STUDIES[title], {}, 0
    timings: dict[str, list[Timing]] = {}

    def timed(name: str, command: harness.Command, more: dict[str, str] | None = None) -> Timing:
        timing = harness.timed(command, more)
        timings.setdefault(name, []).append(timing)
        print(f"{title}, {name}: {timing.seconds:.2f} s", file=sys.stderr)
        return timing

    def ask(name: str, binary: Path, folder: str, *more: str) -> None:
        timed(name, [*study.command(binary, args.text), *harness.cold(folder), *options, *more])

    steps = ["--set", f"steps={args.text_steps}"] if study.track == "text" else []
    for _ in range(1 if study.track == "text" else repeats):
        with tempfile.TemporaryDirectory() as folder:
            ask("ideabench", args.binary, f"{folder}/all-jobs", *steps)
            ask("one job", args.binary, folder, "--jobs", "1", *steps)
            runs, scores["ideabench"] = trained(folder, study, args.text)
            listed = f"{folder}/runs.json"
            Path(listed).write_text(json.dumps(runs))
            for name, more in {"PyTorch": [], "JAX": [args.jax]}.items():
                command = [sys.executable, f"{PEERS}/with_{name.lower()}.py", listed, *more]
                scores[name] = json.loads(timed(name, command, PEER_ENVIRONMENT).output)["scores"]
            if args.earlier:
                budget = steps or ["--set", f"epochs={runs[0]['epochs']}"]
                ask("earlier", args.earlier, f"{folder}/earlier", *budget)
                earlier_runs = len(harness.run_files(f"{folder}/earlier"))
    return Contest(runs, timings, scores, earlier_runs)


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
        f"{ratio:.2f}×" if name != "ideabench" else "",
        f"{target:g}×, {'met' if met else 'MISSED'}" if target else "",
    ], met


def main() -> int:
    parser = harness.parser(__doc__)
    parser.add_argument("--studies", nargs="+", choices=list(STUDIES), default=list(STUDIES))
    parser.add_argument("--text", type=Path, help="a book of a few MB, for the studies on text")
    parser.add_argument("--text-steps", type=harness.positive, default=800, help="default: 800")
    parser.add_argument("--earlier", type=harness.program, help="another build's ideabench")
    parser.add_argument("--jax", choices=["processes", "vmap"], default="processes")
    parser.add_argument("--quick", action="store_true", help="6 untuned runs, to try the set-up")
    args = parser.parse_args()
    args.text = args.text and args.text.resolve()
    if not args.text and any(STUDIES[title].track == "text" for title in args.studies):
        parser.error("the studies on text need --text; docs/evidence.md says where to get a book")
    options = QUICK if args.quick else ["--protocol", "strict"]
    print(f"{harness.machine()}; PyTorch {version('torch')}, JAX {version('jax')} ({args.jax}).")
    print(f"Medians of {args.repeats}, but one timing on text; {' '.join(options)}.", flush=True)

    print("Warming the file cache and Python's bytecode; these do not count:", file=sys.stderr)
    contest("tabular", args, 1, QUICK)
    results = {title: contest(title, args, args.repeats, options) for title in args.studies}
    speeds, agreements, passes = [], [], []
    for title, result in results.items():
        targets = dict(zip(("PyTorch", "JAX"), STUDIES[title].targets, strict=True))
        targets |= OWN_TARGETS
        for name in result.timings:
            cells, met = speed(result, name, targets.get(name))
            runs = result.earlier_runs if name == "earlier" else len(result.runs)
            speeds.append([title, str(runs), name, *cells])
            passes.append(met)
        for peer in ("PyTorch", "JAX"):
            for arm in ("baseline", STUDIES[title].idea):
                cells, agrees = agreement(result, peer, arm)
                agreements.append([title, peer, f"`{arm}`", *cells])
                passes.append(agrees)
    costs = ["seconds (range)", "of which compiling", "CPU seconds", "largest process, MB"]
    harness.print_table(["study", "runs", "contender", *costs, "we are faster", "target"], speeds)
    ratio = f"its error over ours ({1 - ALPHA:.1%} interval)"
    harness.print_table(["study", "peer", "arm", ratio, "p", "agrees"], agreements)
    return 0 if all(passes) else 1


if __name__ == "__main__":
    sys.exit(main())
