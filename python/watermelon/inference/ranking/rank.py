"""One call from a table of results to everything that a comparison of learners reports."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, Unpack

import numpy as np

from watermelon._base.arrays import Array, read_only
from watermelon._base.errors import InputError
from watermelon._base.figures import figure_text
from watermelon._base.frames import Frame, data_frame
from watermelon._base.options import one_of
from watermelon._base.results import Result
from watermelon._base.text import listing, printable, text_table
from watermelon.inference.pvalues import holm
from watermelon.inference.ranking import figures, wording
from watermelon.inference.ranking import posthoc as tests
from watermelon.inference.ranking.friedman import FriedmanResult, as_losses, friedman, ranks_of
from watermelon.inference.ranking.table import Results, TableOptions, read_results
from watermelon.inference.ranking.wilcoxon import wilcoxon
from watermelon.inference.results import as_alpha, pvalue_text
from watermelon.io.header import places_of, tidy

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_POSTHOC = {
    "wilcoxon_holm": "Wilcoxon test with Holm's correction",
    "nemenyi": "Nemenyi test",
    "bonferroni_dunn": "Bonferroni-Dunn test",
}


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Ranking(Result):
    """The result of `rank`. Every array follows the order of `names`.

    Attributes
    ----------
    names : tuple
        The learners, best first.
    datasets : tuple
        The names of the data sets.
    scores, ranks : ndarray of shape (data sets, learners)
        The table after averaging, and its ranks. Rank 1 is the best.
    mean_ranks : ndarray
        Each learner's mean rank.
    friedman : FriedmanResult
        The test of whether any learners differ.
    posthoc : str
        The test of pairs.
    control : str or None
        The learner that the others were compared with.
    pvalues : ndarray of shape (learners, learners)
        Adjusted for the number of comparisons. NaN for pairs that were not compared.
    better : ndarray of bool
        `better[i, j]` says that learner i was shown to beat learner j.
    alpha : float
        The significance level.
    reading : str
        What was read from the table.

    Examples
    --------
    >>> import watermelon as wm
    >>> accuracy = {"tree": [0.94, 0.72, 0.67], "forest": [0.96, 0.84, 0.78]}
    >>> ranking = wm.rank(accuracy, higher_is_better=True)
    >>> ranking.to_frame()["mean_rank"].to_list()
    [1.0, 2.0]
    >>> ranking.to_markdown(scores=True).splitlines()[2]
    '| 0 | **0.9600** | 0.9400 |'
    >>> ranking.to_latex().splitlines()[1]
    '\\\\begin{tabular}{llrrr}'
    >>> ranking.plot().figure.savefig("diagram.png")
    """

    _keyed_by = ("learner",)

    names: tuple[Any, ...]
    datasets: tuple[Any, ...]
    scores: Array
    ranks: Array
    mean_ranks: Array
    friedman: FriedmanResult
    posthoc: str
    control: Any
    pvalues: Array
    better: Array
    alpha: float
    reading: str

    @property
    def statistic(self) -> float:
        """The Friedman test's chi-square."""
        return self.friedman.statistic

    @property
    def pvalue(self) -> float:
        """The Friedman test's p-value."""
        return self.friedman.pvalue

    @property
    def critical_difference(self) -> float:
        """Nemenyi's, unless the post hoc test is Bonferroni-Dunn. Wilcoxon's test has none."""
        n, k = self.scores.shape
        return tests.critical_q(k, self.alpha, self.posthoc) * tests.rank_error(n, k)

    @property
    def groups(self) -> tuple[tuple[Any, ...], ...]:
        """Groups not shown to differ among themselves, or from the control if there is one."""
        return tuple(tuple(self.names[i] for i in group) for group in self._groups())

    @property
    def conclusion(self) -> str:
        """What may be concluded, in one sentence."""
        level, test = f"At the {100 * self.alpha:g}% level", _POSTHOC[self.posthoc]
        omnibus = f"({self.friedman.method}, {pvalue_text(self.pvalue)})"
        has_omnibus = len(self.names) > 2
        if self.better.any():
            opening = f"the learners differ {omnibus}: " if has_omnibus else ""
            return f"{level}, {opening}{wording.pairs_text(self.names, self.better)} ({test})."
        if (needed := self._datasets_needed()) > len(self.datasets):
            pairs = (
                f"with {len(self.datasets)} data sets no result of the {test} could reach "
                f"significance, which takes at least {needed}"
            )
        elif has_omnibus and not self.friedman.significant:
            return self.friedman.conclusion
        else:
            subject = "two learners" if self.control is None else "learner and the control"
            pairs = f"the {test} does not show that any {subject} differ"
        if has_omnibus and self.friedman.significant:
            pairs = f"the learners differ {omnibus}, but {pairs}"
        elif has_omnibus:
            pairs = f"the data do not show that the learners differ {omnibus}, and {pairs}"
        return f"{level}, {pairs}; that does not make them equal."

    def plot(
        self, ax: Axes | None = None, *, kind: Literal["diagram", "friedman"] = "diagram"
    ) -> Axes:
        """The critical-difference diagram, or the book's Friedman plot (figure 2.8).

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            Where to draw. By default a new figure is made.
        kind : {"diagram", "friedman"}
            Which of the two.

        Returns
        -------
        matplotlib.axes.Axes
            The axes that were drawn on.
        """
        if one_of("kind", kind, ("diagram", "friedman")) == "friedman":
            test = "Bonferroni-Dunn" if self.posthoc == "bonferroni_dunn" else "Nemenyi"
            return figures.friedman_plot(
                self.names, self.mean_ranks, self.critical_difference, test, self.alpha, ax
            )
        figures.require_drawable(len(self.names))
        against = "" if self.control is None else f" from {figure_text(self.control)}"
        caption = (
            f"Mean ranks. Joined dots: not shown to differ{against}\n"
            f"({_POSTHOC[self.posthoc]}, {100 * self.alpha:g}% level)"
        )
        ruler = None if self.posthoc == "wilcoxon_holm" else self.critical_difference
        return figures.diagram(self.names, self.mean_ranks, self._groups(), ruler, caption, ax)

    def to_frame(self) -> Frame:
        """One row for each learner.

        Returns
        -------
        DataFrame
            The columns are `learner`, `mean_rank`, `mean_score`, `beats` and `beaten_by`.
        """
        return data_frame(
            {
                "learner": list(self.names),
                "mean_rank": self.mean_ranks,
                "mean_score": self._mean_scores(),
                "beats": self.better.sum(axis=1),
                "beaten_by": self.better.sum(axis=0),
            }
        )

    def to_latex(self, *, scores: bool = False) -> str:
        """The ranking as a LaTeX `tabular`.

        Parameters
        ----------
        scores : bool
            Give every score, with the best on each data set in bold, in place of the ranking.

        Returns
        -------
        str
            LaTeX that needs no package. Names are escaped.
        """
        return wording.latex_table(*self._table(scores), self.conclusion)

    def to_markdown(self, *, scores: bool = False) -> str:
        """The ranking as a Markdown table.

        Parameters
        ----------
        scores : bool
            Give every score, with the best on each data set in bold, in place of the ranking.

        Returns
        -------
        str
            The table, with the conclusion under it.
        """
        return wording.markdown_table(*self._table(scores), self.conclusion)

    def __repr__(self) -> str:
        (header, *rows), left = self._table(scores=False)
        parts = printable(self.reading), text_table(header, rows, left=left), self.conclusion
        return "\n".join(filter(None, parts))

    def _facts(self) -> Mapping[Any, object]:
        return {**super()._facts(), "statistic": self.statistic, "pvalue": self.pvalue}

    def _caption(self) -> str:
        return f"{self.reading} {self.conclusion}"

    def _table(self, scores: bool) -> tuple[list[list[Any]], int]:
        """The rows, header first, and how many columns are aligned left."""
        mean_ranks = [f"{rank:.3f}" for rank in self.mean_ranks]
        if not scores:
            header = ["Place", "Learner", "Mean rank", "Mean score", "Better than"]
            places, beaten = range(1, len(self.names) + 1), map(wording.places_text, self.better)
            means = [wording.score_text(score) for score in self._mean_scores()]
            rows = zip(places, self.names, mean_ranks, means, beaten, strict=True)
            return [header, *map(list, rows)], 2
        body = [["Data set", *self.names]]
        for name, row, ranks in zip(self.datasets, self.scores, self.ranks, strict=True):
            kinds = [wording.Bold if best else str for best in ranks == ranks.min()]
            body.append(
                [name, *(kind(wording.score_text(x)) for kind, x in zip(kinds, row, strict=True))]
            )
        return [*body, ["Mean rank", *mean_ranks]], 1

    def _mean_scores(self) -> Array:
        with np.errstate(invalid="ignore", over="ignore"):  # scores may be infinite
            return np.asarray(self.scores.mean(axis=0))

    def _groups(self) -> list[list[int]]:
        differ = self.better | self.better.T
        if self.control is None:
            return tests.undivided_groups(differ)
        group = np.flatnonzero(~differ[self.names.index(self.control)]).tolist()
        return [group] if len(group) > 1 else []

    def _datasets_needed(self) -> int:
        """The fewest data sets on which winning every time would be significant."""
        k = len(self.names)
        if self.posthoc == "wilcoxon_holm" or k == 2:
            comparisons = math.comb(k, 2) if self.control is None else k - 1
            return math.ceil(math.log2(2 * comparisons / self.alpha))
        return math.ceil(len(self.datasets) * (self.critical_difference / (k - 1)) ** 2)


def rank(
    table: Any,
    *,
    higher_is_better: bool,
    posthoc: Literal["wilcoxon_holm", "nemenyi", "bonferroni_dunn"] = "wilcoxon_holm",
    alpha: float = 0.05,
    control: Any = None,
    **options: Unpack[TableOptions],
) -> Ranking:
    """Rank learners over data sets, and test which of them differ (section 2.4.4).

    Among three or more learners, a pair is said to differ only if the Friedman test is
    significant too.

    Parameters
    ----------
    table : path, data frame, dict or array
        Wide, with a row for each data set and a column for each learner; or long, with a row for
        each run. Repeated runs are averaged.
    higher_is_better : bool
        True for scores such as accuracy, and False for scores such as error or time.
    posthoc : {"wilcoxon_holm", "nemenyi", "bonferroni_dunn"}
        The test of pairs. The last needs a `control`.
    alpha : float
        The significance level.
    control : str, optional
        Compare only this learner with each of the others.
    **options
        How to read the table:

        - `learner`, `dataset`, `score`: the columns of a long table. Several columns for `dataset`
          are crossed.
        - `where`: `{column: value}`, or a list of values. Only those rows are used.
        - `transpose`: True if the learners are the rows.
        - `ignore`: the columns, learners or data sets to leave out.
        - `keep`: learners or data sets to rank, even if they look like a summary or a size.
        - `sheet`, `header`, `encoding`: the sheet of a workbook, False if a file has no header,
          and the encoding of its text.

    Returns
    -------
    Ranking
        The learners, best first, with the tests, figures and tables.

    Examples
    --------
    >>> import watermelon as wm
    >>> accuracy = {"tree": [0.94, 0.72, 0.67], "forest": [0.96, 0.84, 0.78]}
    >>> wm.rank(accuracy, higher_is_better=True).names
    ('forest', 'tree')
    """
    results = read_results(table, options, higher_is_better)
    return ranking_of(results, higher_is_better, posthoc=posthoc, alpha=alpha, control=control)


def ranking_of(
    results: Results,
    higher_is_better: bool,
    *,
    posthoc: str = "wilcoxon_holm",
    alpha: float = 0.05,
    control: Any = None,
) -> Ranking:
    posthoc, alpha = one_of("posthoc", posthoc, _POSTHOC), as_alpha(alpha)
    if posthoc == "bonferroni_dunn" and control is None:
        raise InputError("the Bonferroni-Dunn test needs a control", "name it by {control}")
    if posthoc == "nemenyi" and control is not None:
        raise InputError("the Nemenyi test takes no control", "use {posthoc:'bonferroni_dunn'}")
    losses, names = as_losses(results, higher_is_better), list(results.learners)
    if control is not None and (isinstance(control, np.ndarray) or control not in names):
        if len(places := places_of(list(map(tidy, names)), control)) != 1:
            raise InputError(f"the control {control!r} is not among the learners {listing(names)}")
        control = names[places[0]]
    k = len(names)
    first, second = pairs = tests.pairs_of(k, None if control is None else names.index(control))
    ranks = ranks_of(losses)
    omnibus = friedman(ranks, alpha)
    if posthoc == "wilcoxon_holm":
        raw, behind = wilcoxon(losses, pairs)
        pvalues = holm(raw)
    else:
        pvalues = tests.rank_pvalues(ranks, pairs, posthoc)
        behind = ranks.totals[first] - ranks.totals[second]
    shown = (pvalues <= alpha) & (omnibus.significant or k == 2)
    better = np.zeros((k, k), bool)
    better[first, second], better[second, first] = shown & (behind < 0), shown & (behind > 0)
    # Names settle a tie, as the order of the rows of a long table should not.
    is_named = all(isinstance(name, str) for name in names)
    order = np.lexsort((np.array(names) if is_named else np.arange(k), ranks.totals))
    return Ranking(
        names=tuple(names[column] for column in order.tolist()),
        datasets=tuple(results.datasets),
        scores=read_only(results.scores[:, order]),
        ranks=read_only(ranks.doubled[:, order] / 2),
        mean_ranks=read_only(ranks.means[order]),
        friedman=omnibus,
        posthoc=posthoc,
        control=control,
        pvalues=read_only(tests.as_matrix(pvalues, pairs, k)[order][:, order]),
        better=read_only(better[order][:, order]),
        alpha=alpha,
        reading=results.reading,
    )
