"""Which columns of a table of results name learners, name data sets, number runs or hold scores."""

import re
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from watermelon._base.errors import InputError
from watermelon._base.text import listing
from watermelon.io.labels import numbers_of
from watermelon.io.table import Table


def headers(words: str) -> re.Pattern[str]:
    """MLflow puts "params." before a name. A corner cell names the rows, and then the columns."""
    suffix = r"([ _]?(name|id|idx|index|no|number|名称?))?( ?\\.+)?"
    return re.compile(rf"(params?[._]|config\.)?({words})s?{suffix}", re.IGNORECASE)


DATASET = headers("data[ _]?set|数据集")
LEARNER = headers(
    "learner|model|classifier|algorithm|method|approach|estimator|llm|team|submission"
    "|学习器|分类器|模型|算法|方法|队伍"
)
LEARNER_OR_DATASET = headers(
    "system|backbone|architecture|network|agent|run|alg\\.?|variant|configuration|baseline"
    "|optimi[sz]er|系统|网络|方案"
)
METRIC = headers("metric|measure|(评[价估])?指标")
FOLD = headers("(cv[ _]?)?(fold|split)|resample|折数?")
RUN = headers(
    "(random[ _]?)?seed|random[ _]state|run|rep|repeat|repetition|replicate|iter(ation)?|trial"
    f"|(随机)?种子|(实验|重复|运行)(次数|[编序]号)|次数|{FOLD.pattern}"
)
SAMPLE = headers(
    "sample|attempt|try|draw|gen(eration)?|rollout|completion|response|answer|[ijn]|idx|index"
    f"|rater|annotator|(采样|样本)([编序]号)?|第几次|{RUN.pattern}"
)
ID = re.compile(
    r"(.*[ _])?id|task|problem|no\.?|nr\.?|#|index|row|unnamed: 0"
    r"|\w*[编序学考座工证]号|rank|排名|名次",
    re.IGNORECASE,
)
_NOTES = headers(r"note|comment|remark|description|unnamed: \d+|备注|说明")
_MEASURE = re.compile(
    r"(?<![a-z])([a-z]+@\d+|acc|accuracy|au(ro|pr)?c|f1|precision|recall|error|(log.?)?loss|r?mse"
    r"|map?e|r2|score|time|mcc|kappa|nmi|ari|dice|m?iou|psnr|ssim|em|bleu|rouge|ndcg|mrr"
    r"|top.?[15](?!\d))(?![a-z])"
    r"|准确率|精度|错误率|查准率|查全率|精确率|召回率|(均方根?|平均绝对)?误差",
    re.IGNORECASE,
)
PART = re.compile(
    r"(?<![a-z])(train(ing)?|test|val|valid|validation|dev)([ _]?set)?(?![a-z])"
    r"|(训练|测试|验证)集?",
    re.IGNORECASE,
)
_OF_A_MEASURE = re.compile(r"(macro|micro|weighted|balanced|mean|avg|test|val|at|\d|[值分数])*")
_STATISTIC = re.compile(r"(?<![a-z])(mean|median|min|max|count|sum)(?![a-z])", re.IGNORECASE)
_RUN_NUMBER = re.compile(r"(?<![a-z])(seed|fold|run)[ _=-]?\d+", re.IGNORECASE)
_DRESSED_NUMBER = re.compile(r"(\\[a-z]+|\W)*\d*[.,]\d+([^\w.](\\[a-z]+|[\W\d_])*)?")
_MEAN, _DEVIATION, _ABBREVIATION = (
    re.compile(rf"(?<![a-z])({words})(?![a-z])", re.IGNORECASE)
    for words in (
        "mean|avg|average|平?均值",
        "std|stde?v|stddev|stderr|sd|sem?|var|ci|标准差|方差",
        "sd|sem?|var|ci",
    )
)


class Roles(NamedTuple):
    """A long table has a `learner` and one column of `scores`. A wide one has a row for each data
    set, or if it `is_transposed` for each learner; either way the columns in `keys` name the rows.
    """

    keys: list[str]
    learner: str | None
    scores: list[str]
    is_transposed: bool


def find_roles(
    table: Table,
    columns: list[str],
    *,
    index: str | None,
    learner: str | None,
    datasets: list[str],
    score: str | None,
    transpose: bool,
    kept: Collection[str],
) -> Roles:
    """What the user has not said follows from the headers and the cells of the `columns`."""
    free = [name for name in columns if name not in (learner, score, *datasets)]
    if learner and datasets and score and not transpose:
        return Roles(datasets, learner, [score], False)
    numeric = [name for name in free if name != index and table.holds_numbers(name, results=True)]
    texts = [name for name in free if name not in set(numeric)]
    numeric = [name for name in numeric if not (_NOTES.fullmatch(name) and _is_empty(table, name))]
    if not (learner := learner or next(iter(called(LEARNER, texts)), None)):
        whole = [name for name in called(LEARNER, numeric) if _is_whole(table, name)]
        if whole and (score or not all(_is_whole(table, name) for name in numeric)):
            learner = whole[0]
    keys = datasets or called(DATASET, free)[:1]
    is_keyed = bool(keys)
    labels = [name for name in texts if name != learner and name not in keys]
    labels = [name for name in labels if not (RUN.fullmatch(name) or METRIC.fullmatch(name))]
    numeric = [name for name in numeric if name != learner and name not in keys]
    ids = [n for n in called(ID, numeric) if n not in kept and _is_whole(table, n)]
    if not keys and not (learner and not score and not _repeats(table, learner)):
        named_runs = (name for name in called(LEARNER_OR_DATASET, texts) if name not in labels)
        keys = _finest(table, labels, free, numeric) or [*named_runs][: not learner]
        labels = [name for name in labels if name not in keys]
    if not keys and not learner:
        keys = [name for name in ids[:1] if not RUN.fullmatch(name) and _names_rows(table, name)]
    elif not keys:
        keys = [n for n in ids if not RUN.fullmatch(n) and _repeats(table, n)][:1]
    runs = [n for n in called(RUN, numeric) if n not in kept and _is_whole(table, n)]
    others = {*ids, *runs, *_deviations(table, numeric, kept)} - set(kept)
    scores = [score] if score else [name for name in numeric if name not in others]
    if len(varied := [name for name in scores if learner and keys and _varies(table, name)]) == 1:
        scores = varied  # beside a count of runs, say
    if not learner and is_keyed and len(scores) == len(labels) == 1:
        learner = labels.pop()
    if transpose and (score or (learner and keys)):
        raise InputError("the table is long", "{transpose} is for one with a row per learner")
    if learner and keys and len(scores) == 1:
        return Roles(keys, learner, scores, False)
    if learner and keys and scores and not score:
        raise InputError(f"the score may be any of {listing(scores, 20)}", "name one by {score}")
    for name in labels:
        if any(map(_DRESSED_NUMBER.fullmatch, table.names(name, gaps=True).names)):
            table.numbers(name, finite=False, results=True)  # a learner, and no column of notes
    if score or len(scores) < 2 or (learner and keys):
        raise InputError(
            f"the table has the columns {listing(columns, 20)}",
            "for a long table name three of them by {learner}, {dataset} and {score}. A wide one "
            "has a column for each of two or more learners, or with {transpose} for each data set",
        )
    if learner and not transpose:
        _refuse_measures([name for name in scores if name not in kept])
    keys = [learner] if learner else keys
    _refuse_two_measures([name for name in scores if name not in kept])
    for name in runs:
        if name not in ids and not _numbers_runs(table, name, keys, scores):
            raise InputError(
                f"column {name!r} may number the runs or hold scores",
                "leave it out by {ignore}, or rank it by {keep}",
            )
    return Roles(keys, None, scores, transpose or bool(learner))


def called(header: re.Pattern[str], columns: Iterable[str]) -> list[str]:
    return list(filter(header.fullmatch, columns))


def refuse_headerless(table: Table) -> None:
    """Learners may be called 1, 3 and 5 over scores with fractions, or 0.1 beside a "dataset"."""
    first, *names = table.columns
    if not names or DATASET.fullmatch(first) or LEARNER.fullmatch(first) or ID.fullmatch(first):
        return
    if all(re.match(r"-?[\d.,]+%?($|\s*[±(])", name) for name in names) and not (
        all(map(str.isdecimal, names)) and not any(_is_whole(table, name) for name in names)
    ):
        raise InputError(
            f"the first row, {listing(table.columns)}, looks like data",
            "say so by {header:False}, or if it is a header, name its first column by {dataset}",
        )


def _finest(table: Table, labels: list[str], columns: list[str], numeric: list[str]) -> list[str]:
    """The first column of names, or one before the numbers that divides its groups by name."""
    finest = labels[:1]
    for name in labels[1:]:
        if not numeric or columns.index(name) > columns.index(numeric[-1]):
            break
        (outer, groups), (inner, names) = (table.names(own, gaps=True) for own in (*finest, name))
        is_nested = len(groups) < len(names) == np.unique([outer, inner], axis=1).shape[1]
        if is_nested and 2 * sum(map(_is_numbered, names)) < len(names):
            finest = [name]
    return finest


def _is_numbered(name: str) -> bool:
    """As runs and times are."""
    return any(map(str.isdecimal, name))


def _refuse_measures(columns: Sequence[str]) -> None:
    """Names such as "accuracy", but not "CoLA (MCC)", nor the test function F1 beside F2."""
    stems = {name: _stem(_MEASURE, name) for name in filter(_MEASURE.search, columns)}
    bare = [name for name, stem in stems.items() if _OF_A_MEASURE.fullmatch(stem)]
    if bare and not {"f1", "f2", "f3"} <= set(map(str.casefold, columns)):
        raise InputError(
            f"ranks need one measure on several data sets, but the columns have {listing(bare)}",
            "leave such columns out by {ignore}, or if they are data sets, pass {transpose:True}",
        )


def _refuse_two_measures(columns: Sequence[str]) -> None:
    """Such as "tree_acc" beside "tree_f1", or "tree train" beside "tree test".

    One pair such as "mean pooling" and "max pooling" is two learners; more are a pivot's.
    """
    for word, most_pairs in (_MEASURE, 0), (PART, 0), (_STATISTIC, 1), (_RUN_NUMBER, 1):
        by_learner: dict[str, list[str]] = {}
        for name in filter(word.search, columns):
            by_learner.setdefault(_stem(word, name), []).append(name)
        if len(twins := [names for names in by_learner.values() if names[1:]]) > most_pairs:
            first, second, *_ = twins[0]
            if word is _RUN_NUMBER:
                raise InputError(
                    f"the columns {first!r} and {second!r} are runs of one learner",
                    "give each run a row, or if they are two learners, rank all by {keep}",
                )
            raise InputError(
                f"the columns {first!r} and {second!r} measure different things",
                "keep one kind by {ignore}, or if they are two learners, rank both by {keep}",
            )


def _stem(word: re.Pattern[str], name: str) -> str:
    return re.sub(r"[\W_]", "", word.sub("", name)).casefold()


def _is_whole(table: Table, column: str) -> bool:
    """Apart from gaps and words, which a heading or a footnote may leave there."""
    try:
        values = table.numbers(column, finite=False, results=True)
    except InputError:
        values = numbers_of(table.names(column, gaps=True).names)
    return bool(((values == np.trunc(values)) | np.isnan(values)).all())


def _varies(table: Table, column: str) -> bool:
    return len(table.names(column, gaps=True).names) > 1


def _is_empty(table: Table, column: str) -> bool:
    return not any(table.names(column, gaps=True).names)


def _repeats(table: Table, column: str) -> bool:
    return len(table.names(column).names) < len(table)


def _names_rows(table: Table, column: str) -> bool:
    """Row numbers that pandas saved repeat after a concatenation."""
    return not (column.lower().startswith(("unnamed", "index")) and _repeats(table, column))


def _deviations(table: Table, columns: Sequence[str], kept: Collection[str]) -> list[str]:
    """Such as "tree_std" beside "tree_mean" or "tree". Alone, VAR or SE-Net is a learner.

    So is ResNet-SE beside ResNet, if it scores much like it.
    """
    marked = [name for name in filter(_DEVIATION.search, columns) if name not in kept]
    means = {_stem(_MEAN, name): name for name in columns if marked and name not in marked}
    twins = {name: means[stem] for name in marked if (stem := _stem(_DEVIATION, name)) in means}
    deviations = []
    for name, mean in twins.items():
        if (word := _ABBREVIATION.search(name)) and not _MEAN.search(mean):
            own, theirs = (table.numbers(n, finite=False, results=True) for n in (name, mean))
            ratio = np.median(np.abs(own)) / (np.median(np.abs(theirs)) or 1)
            is_habit = word[0].islower() and len(twins) == len(means)  # each learner has its _sd
            if 0.75 < ratio < 1 / 0.75 and not is_habit:
                continue
            if not ratio < 0.5:
                raise InputError(
                    f"column {name!r} may be a learner or the deviation of {mean!r}",
                    "leave it out by {ignore}, or rank it by {keep}",
                )
        deviations.append(name)
    return deviations


def _numbers_runs(table: Table, column: str, keys: list[str], scores: list[str]) -> bool:
    """Whether the whole numbers of a column called "seed" or "split" behave like such."""
    values = np.unique(table.numbers(column, finite=False))
    if len(values) == 1 or (len(values) == len(table) == np.ptp(values) + 1 and values[0] <= 1):
        return True
    sizes = np.bincount(table.names(keys[0]).codes) if keys else np.array([len(table) // 2])
    usual = table.numbers(scores[0], finite=False, results=True)
    is_apart = not usual.min() / 2 <= np.median(values) <= usual.max() * 2
    return bool(sizes.max() > 1 and ((keys and len(values) <= sizes.max()) or is_apart))
