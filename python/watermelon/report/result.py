"""What `evaluate` returns."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from watermelon._base.errors import InputError
from watermelon._base.frames import Frame, data_frame
from watermelon._base.results import Result
from watermelon._base.text import json_text, listing
from watermelon.io.writing import FilePath, csv_text, output_path, write_file
from watermelon.measures.registry import Metric, as_measure, full_name
from watermelon.report.analysis.claims import Difference
from watermelon.report.analysis.findings import Findings, Leader
from watermelon.report.analysis.thresholds import Threshold
from watermelon.report.text import terminal
from watermelon.report.text.notes import notes
from watermelon.report.text.verdict import verdict

SUFFIXES = ".html", ".htm", ".csv", ".json"
_OF_A_DIFFERENCE = (
    *("segment", "metric", "estimate", "low", "high"),
    *("pvalue", "uncorrected_pvalue", "significant", "method", "warning"),
)


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation(Result):
    """The measures, comparisons and thresholds of some models, and the verdict on them.

    It prints as a few tables and the verdict. A notebook shows it as its whole report.

    Attributes
    ----------
    verdict : str
        Which model is best, and how sure that is, in words.

    Examples
    --------
    >>> import numpy as np
    >>> import watermelon as wm
    >>> rng = np.random.default_rng(0)
    >>> y = rng.random(1000) < 0.3
    >>> data = {"y": y, "old": y + rng.normal(size=1000), "new": 2 * y + rng.normal(size=1000)}
    >>> result = wm.evaluate(data, label="y", scores=["old", "new"], costs=(5, 1), rng=0)
    >>> result.best, result.compare("new", "old").significant
    ('new', True)
    >>> result.to_frame().shape, result.comparisons().shape
    ((10, 8), (5, 12))
    >>> result.threshold("new").cost == result.to_dict()["new/cost/estimate"]
    True
    >>> result.to_json()[:12], result.to_html()[:15]
    ('{"reading": ', '<!DOCTYPE html>')
    >>> result.save("report.html")
    """

    _findings: Findings
    _keyed_by = "model", "metric", "segment"

    @property
    def verdict(self) -> str:
        """Which model is best, and how sure that is, in words."""
        return " ".join(verdict(self._findings))

    @property
    def best(self) -> str | None:
        """The model that the first measure shows to be better than every other, if there is one."""
        return self._findings.best

    @property
    def contenders(self) -> list[str]:
        """The models that are not shown to be worse than the best, the leader first."""
        return list(self._findings.contenders)

    @property
    def leader(self) -> Leader | None:
        """The model that comes first, with an interval that allows for its being picked so."""
        return self._findings.leader(self._findings.metrics[0])

    @property
    def passed(self) -> bool | None:
        """Whether every model is shown to be no worse than the baseline; None with no `margin`."""
        return self._findings.passed

    @property
    def seed(self) -> int | None:
        """Pass it as `rng` to repeat this result."""
        return self._findings.request.seed

    def to_frame(self) -> Frame:
        """One row for each model and measure: first in all the data, and then in each segment.

        Returns
        -------
        DataFrame
            The columns model, segment, metric, estimate, low, high, n_rows and small.
        """
        return data_frame(self._findings.columns())

    def comparisons(self) -> Frame:
        """One row for each difference, `a` minus `b`, in a measure and a segment.

        Returns
        -------
        DataFrame
            The columns a, b, segment, metric, estimate, low, high, pvalue, uncorrected_pvalue,
            significant, method and warning.
        """
        return data_frame(self._comparisons())

    def compare(
        self, a: str | int, b: str | int, metric: Metric | None = None, *, segment: object = None
    ) -> Difference:
        """Compare two of the models.

        Parameters
        ----------
        a, b : str
            Their names.
        metric : str or function, optional
            By default the first one that both have.
        segment : object, optional
            By default all the rows. In a segment, models are compared in the first metric only.

        Returns
        -------
        Difference
            `a` minus `b`. Its p-value has the correction that the verdict uses.
        """
        findings, a, b = self._findings, self._model(a), self._model(b)
        if a == b:
            raise InputError(f"name two models, and not {a!r} twice")
        if not findings.request.confidence_level:
            raise InputError("models are compared only along with intervals")
        shared = [m for m in findings.metrics if {a, b} <= set(findings.models_with(m))]
        if not shared:
            raise InputError(f"{a!r} and {b!r} have no measure in common")
        if not (isinstance(metric, str) and metric in shared):
            metric = shared[0] if metric is None else full_name(as_measure(metric))
        if metric not in shared:
            raise InputError(f"{a!r} and {b!r} can be compared only in [{listing(shared)}]")
        segment, segments = None if segment is None else str(segment), findings.segments
        if segment not in (None, *segments):
            raise InputError(f"there is no segment {segment!r} among [{listing(segments)}]")
        if (difference := findings.difference(a, b, metric, segment)) is not None:
            return difference
        unpaired = ", or neither model is the baseline" * (findings.request.baseline is not None)
        raise InputError(
            f"{a!r} and {b!r} were not compared there: the measure is undefined, or it is asked "
            f"in a segment and is not the first, {findings.metrics[0]}{unpaired}"
        )

    def threshold(self, model: str | int) -> Threshold:
        """A model's threshold of least cost.

        Parameters
        ----------
        model : str
            Its name.

        Returns
        -------
        Threshold
            A float that also has the `cost` to expect.
        """
        if (model := self._model(model)) not in self._findings.thresholds:
            raise InputError(f"{model!r} has no threshold; that needs scores= and costs=")
        return self._findings.thresholds[model]

    def to_json(self) -> str:
        """Every number and sentence of the report.

        Returns
        -------
        str
            JSON, with null for NaN.
        """
        findings, request, sample = self._findings, self._findings.request, self._findings.sample
        summary = {
            "reading": findings.reading,
            "verdict": self.verdict,
            "best": self.best,
            "contenders": self.contenders,
            "leader": self.leader and asdict(self.leader),
            "baseline": request.baseline,
            "margin": request.margin,
            "passed": self.passed,
            "trivial": findings.trivial and findings.trivial._asdict(),
            "notes": notes(findings),
            "results": _records(findings.columns()),
            "comparisons": _records(self._comparisons()),
            "thresholds": {model: asdict(own) for model, own in findings.thresholds.items()},
            "task": sample and sample.task,
            "n_rows": sample and len(sample),
            "costs": request.costs and request.costs._asdict(),
            "confidence_level": request.confidence_level,
            "methods": {metric: sorted(own) for metric, own in findings.methods.items()},
            "n_resamples": request.n_resamples if request.confidence_level else 0,
            "seed": self.seed,
        }
        return json_text(summary)

    def to_html(self) -> str:
        """The report as one page that needs no other file and no network.

        Returns
        -------
        str
            The page.
        """
        from watermelon.report.page.render import page

        return page(self._findings)

    def save(self, path: FilePath) -> None:
        """Write the result to a file.

        Parameters
        ----------
        path : path
            It ends in .html for the report, .csv for the table, or .json for everything.
        """
        for source in self._findings.sources:
            output_path(path, source=source)
        if (suffix := output_path(path, suffixes=SUFFIXES).suffix.lower()) == ".csv":
            rows = _records(columns := self._findings.columns())
            write_file(path, csv_text(list(columns), (list(row.values()) for row in rows)))
        else:
            write_file(path, self.to_json() + "\n" if suffix == ".json" else self.to_html())

    def _comparisons(self) -> dict[str, Any]:
        differences = self._findings.differences
        columns = {name: [d.names[i] for d in differences] for i, name in enumerate("ab")}
        return columns | {
            name: [getattr(d, name) for d in differences] for name in _OF_A_DIFFERENCE
        }

    def _facts(self) -> dict[Any, object]:
        said = {name: getattr(self, name) for name in ("verdict", "best", "passed", "seed")}
        thresholds = {(m, "threshold"): float(x) for m, x in self._findings.thresholds.items()}
        return {**said, **super()._facts(), **thresholds}

    def _repr_html_(self) -> str:
        from watermelon.report.page.render import page

        return page(self._findings, "notebook.html")

    def __repr__(self) -> str:
        return terminal.text(self._findings)

    def _model(self, name: str | int) -> str:
        if str(name) not in (models := self._findings.request.models):
            raise InputError(f"there is no model {name!r}; the models are {listing(models)}")
        return str(name)


def _records(columns: dict[str, Any]) -> list[dict[str, Any]]:
    lists = (c.tolist() if isinstance(c, np.ndarray) else c for c in columns.values())
    return [dict(zip(columns, row, strict=True)) for row in zip(*lists, strict=True)]
