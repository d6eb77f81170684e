"""What a study, a suite or a comparison gives back: views of the program's JSON."""

from __future__ import annotations

import copy
import html
import json
import os
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Any

from . import _program

if TYPE_CHECKING:
    import pandas


ARMS = ("baseline", "idea")
VERDICTS = {"better": "idea better (significant)", "worse": "idea worse (significant)"}


class Result:
    """The JSON that the program printed. Its `warnings` say what to know before acting on it."""

    def __init__(self, data: dict[str, Any]) -> None:
        self._data, self._rows = data, [data]
        self.warnings = _messages(data.get("bench_report", data).get("warnings"))

    def to_dict(self) -> dict[str, Any]:
        """All of it, as the command line's `--json` gives it."""
        return copy.deepcopy(self._data)

    def to_pandas(self) -> pandas.DataFrame:
        """A row for each pair; or for each idea of a suite, or each dataset of a comparison."""
        import pandas

        return pandas.json_normalize(self._rows)

    def __repr__(self) -> str:
        return json.dumps(self._data, indent=2)


class RequirementNotMet(_program.Error):
    """The study finished, and its `result` is not what `require=` asked for."""

    def __init__(self, result: Result) -> None:
        super().__init__(f"the requirement was not met: {result}")
        self.result = result


class _Tested(Result):
    def _read_test(self, test: dict[str, Any]) -> None:
        self.verdict: str = test["verdict"]
        self.p_value: float = test["p_value"]
        # Otherwise each dataset has an effect of its own, in `to_pandas()`.
        if "datasets" not in test:
            self.effect: float = test["delta_mean"]
            ci = test.get("ci") or {}
            self.interval: tuple[float | None, float | None] = ci.get("low"), ci.get("high")


class _Page(Result):
    def to_html(self) -> str:
        """The page, as one self-contained document."""
        with tempfile.TemporaryDirectory() as folder:
            self._report(f"--out={folder}")
            return Path(folder, "report.html").read_text(encoding="utf-8")

    def to_markdown(self) -> str:
        """A short table for a pull request."""
        return self._report("--markdown")

    def to_latex(self) -> str:
        """A booktabs table for a paper."""
        return self._report("--latex")

    def save_plots(self, folder: str | os.PathLike[str]) -> None:
        """Writes each plot of the page into `folder` as an SVG file."""
        self._report(f"--svg={os.fspath(folder)}")

    def _report(self, option: str) -> str:
        return _program.ask("report", "/dev/stdin", option, text=json.dumps(self._data))[0]

    def _repr_html_(self) -> str:
        # A frame keeps the page's style out of the notebook.
        style = "width: 100%; height: 60em; border: 0"
        return f'<iframe sandbox style="{style}" srcdoc="{html.escape(self.to_html())}"></iframe>'


class Report(_Tested, _Page):
    """The result of `study`. It prints as its verdict in plain words, with its warnings.

    `standing` is `better`, `worse`, `equivalent` or `undecided`, from all the evidence, and
    `reasons` says why it is not what the test alone says. `effect` is the idea's mean minus the
    baseline's, and an unbounded end of its `interval` is None. `configs`, `folders` and `logs` have
    an entry for the `baseline` and for the `idea`. `docs/training-code.md` lists the rest.
    """

    def __init__(self, data: dict[str, Any]) -> None:
        super().__init__(data)
        bench = data["bench_report"]
        # The best of many attempts flatters itself, and its confirmation does not.
        self._read_test((bench.get("confirmation") or bench)["comparison"])
        self.standing: str = bench["standing"]["outcome"]
        self.reasons = _messages(bench["standing"].get("reasons"))
        self.verdict = VERDICTS.get(self.standing, "no measurable effect")
        self.worked = self.standing == "better"
        self.configs = {arm: dict(bench[arm].get("config") or {}) for arm in ARMS}
        self.folders, self.logs = _paths(bench, "run_dir"), _paths(bench, "log")
        self.ablations = {each["name"]: each["outcome"] for each in bench.get("ablations") or []}
        self.vetted: str | None = bench.get("vetting", {}).get("outcome")
        self._rows = [_row(bench, index) for index in range(len(bench["pairs"]))]

    def __repr__(self) -> str:
        return "\nwarning: ".join([self._data["verdict"], *self.warnings])


class Suite(_Page):
    """The result of `suite`. Its `verdicts` are corrected for each other, by Holm's method.

    `suite["gelu"]` is that idea's `Report`: its `standing` is corrected, and its `p_value` is not.
    """

    def __init__(self, data: dict[str, Any]) -> None:
        super().__init__(data)
        self._rows = data["rows"]
        self.verdicts = {row["idea"]: row["corrected_verdict"] for row in self._rows}

    def __getitem__(self, idea: str) -> Report:
        return Report(dict(zip(self.verdicts, self._data["reports"], strict=True))[idea])

    def __repr__(self) -> str:
        return self.to_markdown().strip()


class Comparison(_Tested):
    """The result of `compare`. It prints as the command line's summary.

    For a sweep, `next_runs` has the `arm`, `seed` and `config` of each run that could change the
    `verdict`. `no measurable effect` means undecided, not equal.
    """

    def __init__(self, data: dict[str, Any], summary: str, rows: list[dict[str, Any]]) -> None:
        super().__init__(data)
        self._read_test(data)
        self._summary, self._rows = summary, data.get("datasets", rows)
        self.next_runs: list[dict[str, Any]] = copy.deepcopy(data.get("next_runs", []))

    def __repr__(self) -> str:
        return self._summary.strip()

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(repr(self))}</pre>"


def _messages(entries: list[dict[str, str]] | None) -> list[str]:
    return [entry["message"] for entry in entries or []]


def _paths(bench: dict[str, Any], kind: str) -> dict[str, list[Path | None]]:
    texts = {arm: [pair[arm].get(kind) for pair in bench["pairs"]] for arm in ARMS}
    return {arm: [text and Path(text).expanduser() for text in texts[arm]] for arm in ARMS}


def _row(bench: dict[str, Any], index: int) -> dict[str, Any]:
    pair = bench["pairs"][index]
    scores = {"baseline": bench["baseline"]["full"], "idea": bench["idea"]}
    row = {"seed": pair["seed"]} | {arm: scores[arm]["per_seed"][index] for arm in ARMS}
    row["difference"] = bench["comparison"]["per_seed_diffs"][index]
    for arm in ARMS:
        row |= {f"{arm}.{knob}": value for knob, value in pair[arm]["cfg"].items()}
        for metric in bench.get("other_metrics", []):
            row[f"{arm}.{metric['name']}"] = metric[f"{arm}_per_seed"][index]
    return row
