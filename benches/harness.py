"""What the benchmarks of whole commands share: timing a process, and reading a store. For Linux."""

import argparse
import json
import os
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
# The idea that is studied on each track.
IDEAS = {"tabular": "gelu", "dynamics": "cosine_decay", "sequence": "gelu"}
# Where these are set, OpenBLAS does not choose the processor's best kernels.
ENVIRONMENT = {
    name: value
    for name, value in os.environ.items()
    if name not in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")
}

Command = Sequence[str | Path]


@dataclass(frozen=True)
class Timing:
    seconds: float
    cpu_seconds: float
    # Of the largest process: the command itself or one of its workers.
    peak_megabytes: float
    output: str


def timed(command: Command, more_environment: Mapping[str, str] | None = None) -> Timing:
    """Runs a command from its start to its exit, and ends the benchmark if it fails."""
    environment = {**ENVIRONMENT, **(more_environment or {})}
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        with subprocess.Popen(
            command, stdout=output, stderr=errors, env=environment, cwd=ROOT
        ) as process:
            _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        output.seek(0)
        errors.seek(0)
        if status != 0:
            sys.exit(f"{shlex.join(map(str, command))} failed:\n{errors.read()}{output.read()}")
        cpu_seconds = usage.ru_utime + usage.ru_stime
        return Timing(seconds, cpu_seconds, usage.ru_maxrss * 1024 / 1e6, output.read())


def cold(folder: str) -> list[str]:
    """The options that keep a study's store and report in an empty folder."""
    return ["--store", f"{folder}/store", "--out", f"{folder}/out"]


def study(binary: Path, track: str, folder: str, *options: str) -> Command:
    return [binary, "run", IDEAS[track], "--track", track, *cold(folder), *options]


def run_files(folder: str) -> list[Path]:
    return list(Path(folder).glob("store/runs/*/*.jsonl"))


def stored_runs(folder: str) -> list[dict[str, Any]]:
    """Each run with its outcome. A record's first line is its header."""
    return [json.loads(path.read_text().splitlines()[1]) for path in run_files(folder)]


def machine() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    names = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    cores, load = len(os.sched_getaffinity(0)), os.getloadavg()[0]
    return f"{next(names, os.uname().machine)}, {cores} cores, load {load:.1f} at the start"


def program(text: str) -> Path:
    path = Path(text).resolve()
    if not path.is_file():
        raise argparse.ArgumentTypeError(f"{path} is missing; run scripts/cargo build --release")
    return path


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text} is not at least 1")
    return int(text)


def parser(description: str | None) -> argparse.ArgumentParser:
    made = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    binary = str(ROOT / "target/release/ideabench")
    made.add_argument("--binary", type=program, default=binary, help="default: the release build")
    made.add_argument("--repeats", type=positive, default=3, help="timings in a median; default: 3")
    return made


def print_table(header: list[str], rows: list[list[str]]) -> None:
    print()
    for row in [header, ["---"] * len(header), *rows]:
        print(f"| {' | '.join(row)} |")
