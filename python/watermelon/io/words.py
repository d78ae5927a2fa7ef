"""What a name says of its row or column, where the numbers alone cannot tell."""

import re
from collections.abc import Sequence
from typing import Any

# In a small table with few decimals, a mean looks like any other row.
_MEANS = (
    "averages?|avg|subtotals?|moyenne|promedio|durchschnitt|mittelwert|gemiddelde|średnia|ortalama"
    "|среднее|평균|平均|均值|[合总小總][计計]"
)
_OTHERS = (
    "totals?|sum|(geo|[gh] |geometric |harmonic |weighted )?mean( task( ?type)?)?|weighted|iqm"
    "|median|overall|wins|win rate|stdev|std( dev| error)?|variance|95 ci|improv(ement)?"
    "|rank(ing)?|p values?|all"
    "|标准[差误]|方差|胜率|提升|汇总|[总整]体|排名|名次|总[评分]|综合(得分|成绩)"
)
_HINTS = "min(imum)?|max(imum)?|ave?|best|oracle|m[eé]dia|gesamt|summe|итого|综合|全部|最[大小]"
SUMMARY = re.compile(
    rf"(?m)(?<![a-z])({_MEANS})(?![a-z])|^ ?(grand )?({_OTHERS})( ?(ranks?|accuracy|score))? ?$"
)
MAYBE_SUMMARY = re.compile(rf"(?<![a-z])({_MEANS}|{_OTHERS}|{_HINTS})(?![a-z])")
# An item may be any text, so only its whole name counts.
FOOTER = re.compile(
    rf" ?(grand )?({_MEANS}|{_OTHERS}|(min|max)imum|count|r?mse|map?e|accuracy|pass rate"
    r"|最[高低大小]|满|中位|(及格|优秀|正确|准确)率|\w{,2}人数)[分值数]? ?"
)
# 25.6 million parameters look like a percentage, and a share of the rows like a score.
SIZE = re.compile(
    r"(?m)^ ?(((n|num|no|number)( of)? )?(feat(ure)?s|attr(ibute)?s?|classes|instances|samples"
    r"|param(eter)?s?|[gm]?(flop|mac)s|(run|\w+ )?time|latency|fps|throughput|speed|mem(ory)?|vram"
    r"|(model )?size|(\w+ )?cost|price|context|age|gpu (hours|days)|(tok(en)?|im(g|age))s? s(ec)?)"
    r"|(样本|特征|属性|类别)数|参数量|计算量|[显内]存|成本|班级|年龄|\w{,4}(时间|耗时|延迟|速度))"
    r"( ([kmg]?b|[kmg]|m?s|secs?|seconds|min|h|hours|usd|kg|毫?秒|分钟))? ?$"
)
SHARE = re.compile(
    r"(?<![a-z])(ratio|rate|share|frac(tion)?|prop(ortion)?|pct|percent(age)?|prevalence|density"
    r"|sparsity|(im)?balance|minority|missing(ness)?|noise|weight|p( ?val(ue)?)?)(?![a-z])|[比率度]"
)
LOSS = re.compile(
    r"(?<![a-z])(wer|cer|fid|lpips|r?mse|map?e|ppl|perplexity|log ?loss|error rate)(?![a-z])|错误率"
)
GAIN = re.compile(r"(?m)^ ?(rel(ative)? )?(improv(e|ement)?|δ|(相对)?提升\w{,2}) ?$")
DUMMY = re.compile(r"(?m)^ ?(dummy.*|random( guess(ing)?)?|chance|majority|zeror|随机(猜测)?) ?$")
# A table with its learners in rows has the same numbers as one with its data sets there.
KNOWN_LEARNER = re.compile(
    r"gpt|llama|claude|gemini|gemma|qwen|mi[sx]tral|deepseek|glm|bert|xgb|lightgbm|catboost|lstm"
    r"|(res|dense|mobile|efficient|alex)net|convnext|vgg|yolo|transformer|logistic|bayes"
    r"|(?<![a-z])(ours|baseline|vit|deit|swin|sv[mcr]|k ?nn|rf|mlp|gbdt|(random|decision) ?"
    r"(forest|tree))(?![a-z])|决策树|支持向量机|随机森林|神经网络|贝叶斯|逻辑回归|近邻"
)
KNOWN_DATASET = re.compile(
    r"(?m)^ ?(\w*mnist|cifar|imagenet|svhn|coco|cora|citeseer|pubmed|iris|wine|sonar|glass|mmlu"
    r"|gsm8k|humaneval|hellaswag|squad|sst|[mq]nli|imdb)[ \d]*k?$"
)
SETTING = re.compile(
    r"(?m)^ ?((params?|config) )?(lr|learning rate|max depth|n estimators|batch size|dropout"
    r"|weight decay|alpha|gamma|学习率) ?$"
)
_PUNCTUATION = re.compile(r"(?:[^\w\n]|_)+")


def plain(text: str) -> str:
    return _PUNCTUATION.sub(" ", text.lower())


def having(words: re.Pattern[str], names: Sequence[Any]) -> list[int]:
    """The places of the names with a match, punctuation aside. A crossed name has a line a part."""
    texts = ["\n".join(map(str, own)) if isinstance(own, tuple) else str(own) for own in names]
    if not words.search(plain("\n".join(texts))):
        return []
    return [i for i, text in enumerate(texts) if words.search(plain(text))]
