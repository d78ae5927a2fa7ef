"""One learner on one data set."""

from typing import Any

from watermelon._base.options import number_between, switch
from watermelon.experiments.estimates.assessment import Assessments, summarise
from watermelon.experiments.fitting.failures import tell_of_failures
from watermelon.experiments.fitting.splits import draw_splits, experiment_seed
from watermelon.experiments.fitting.trials import Trial, run_trials
from watermelon.experiments.inputs.learners import read_learner
from watermelon.experiments.inputs.scoring import is_several, read_problem


def assess(
    learner: Any,
    X: Any,
    y: Any,
    *,
    cv: Any = 10,
    metric: Any = None,
    groups: Any = None,
    pos_label: Any = None,
    train_scores: bool = True,
    confidence_level: float = 0.95,
    n_jobs: int | None = None,
    rng: Any = None,
) -> Any:
    """Estimate how well a learner does on new data, by fitting copies of it on splits.

    Parameters
    ----------
    cv : a splitter, a number of folds, or pairs of training and test rows
    metric : a measure's name, a function or a scikit-learn scorer; or a list or dict of these.
        By default accuracy for a classifier, and otherwise the mean squared error
    groups : (rows,) rows of one group are never on both sides of a split
    pos_label : the positive class; implied for bools, {0, 1} and {-1, +1}
    train_scores : score the training rows too; with a rare class the interval needs them anyway
    n_jobs : how many fits joblib runs at once
    rng : seeds the splitter and the learner, where they have no seed; by default that of `cv`

    Returns
    -------
    An `Assessment`; for several metrics, a mapping from each name to one.
    """
    level = number_between("confidence_level", confidence_level, 0, 1, ends=False)
    learners, seed = [read_learner(learner)], experiment_seed(rng, cv)
    data, scorings = read_problem(learners, X, y, groups, metric, pos_label)
    both = switch("train_scores", train_scores) or data.has_rare_class
    design = draw_splits(cv, data, seed)
    trial = Trial(learners, data, design, scorings, seed, type(learner).__name__, None, both)
    ((_, run),) = run_trials([trial], n_jobs)
    tell_of_failures(run.failures, trial.n_fits, "the estimate is NaN")
    results = {name: summarise(run, name, level) for name in scorings}
    return Assessments(results) if is_several(metric) else results.popitem()[1]
