import base64
import csv
import html
import json
import os
import re
import shutil
import subprocess

import matplotlib
import numpy as np
import pytest
import sklearn.metrics as sk
from matplotlib.figure import Figure

from evaluation_data import predictions
from watermelon import average_precision_score, evaluate, roc_auc_score
from watermelon.report.inputs.request import Task
from watermelon.report.inputs.sample import Sample
from watermelon.report.page.figures import binned
from watermelon.report.page.segments import BETTER, CHANCE, WORSE

MARKUP = '<script>document.title="x"</script><img src=x>{{ 7 * 7 }}'
FORMULA = "=1+$x$"
DATA = predictions().rename(columns={"good": "梯度提升", "fair": MARKUP, "twin": FORMULA})
DATA["region"] = DATA.region.replace({"north": "</td><b>\x1b[31m", "NA": "@" + "long" * 20})
SECTIONS = "verdict measures comparisons thresholds segments curves matrices methods"
# The report allows no script, so a page around it measures it.
FRAME = """<iframe src="report.html" style="width: %dpx; border: 0" onload="
const page = this.contentDocument, all = selector => [...page.querySelectorAll(selector)];
document.body.textContent = JSON.stringify({
  overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
  sections: all('section').map(section => section.id).join(' '),
  pictures: all('img').map(img => img.naturalWidth > 0 && img.width > 200),
  scripts: page.scripts.length,
  fetched: this.contentWindow.performance.getEntriesByType('resource').length,
  text: page.body.innerText,
})"></iframe>"""


@pytest.fixture(scope="module")
def result():
    return evaluate(
        DATA,
        label="outcome",
        pos_label="fraud",
        scores=["梯度提升", MARKUP, FORMULA],
        by="region",
        costs=(5, 1),
        n_resamples=200,
        rng=7,
    )


@pytest.fixture(scope="module")
def folder(result, tmp_path_factory):
    folder = tmp_path_factory.mktemp("page")
    result.save(folder / "report.html")
    return folder


@pytest.fixture
def chromium(folder):
    if not (program := shutil.which("chromium")):
        pytest.skip("Chromium is not installed; on Debian: apt-get install chromium")
    options = [
        *("--headless", "--no-sandbox", "--disable-gpu", "--allow-file-access-from-files"),
        *("--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"),
        f"--user-data-dir={folder / 'profile'}",
    ]
    plain = os.environ | {"LD_PRELOAD": ""}  # the browser hangs with a sanitizer loaded into it
    settings = {"capture_output": True, "check": True, "timeout": 120, "encoding": "utf-8"}
    return lambda *more: subprocess.run([program, *options, *more], env=plain, **settings)


def cells(page, section):
    part = re.search(rf'<section id="{section}".*?</section>', page, re.S)[0]
    return re.findall(r'<td style="[^"]*">(.*?)</td>', part)


@pytest.mark.parametrize("width", [360, 1200])
def test_in_a_browser(chromium, folder, result, width):
    (folder / "frame.html").write_text(FRAME % width)
    dom = chromium("--dump-dom", (folder / "frame.html").as_uri()).stdout
    seen = json.loads(html.unescape(re.search(r"<body>(.*)</body>", dom, re.S)[1]))
    text = " ".join(seen.pop("text").split())
    assert seen == {
        "overflow": 0,
        "sections": SECTIONS,
        "pictures": [True] * 4,
        "scripts": 0,
        "fetched": 0,
    }
    for words in (result.verdict, "梯度提升", "华东", MARKUP, "</td><b>\\x1b[31m", "Seed 7"):
        assert words in text


NOTEBOOK = """<meta charset="utf-8"><style>
.output h1, .output tbody tr:nth-child(odd) { color: white; background: black }</style>
<body onload="const style = (of, name) => getComputedStyle(document.querySelector(of))[name];
document.body.textContent = JSON.stringify([
  style('h1', 'color'), style('.output h1', 'color'), style('tbody tr', 'backgroundColor'),
  style('body', 'maxWidth'), document.scripts.length, document.querySelectorAll('section').length,
])"><h1>The notebook</h1><div class="output">%s</div>"""


def test_in_a_notebook_neither_style_reaches_the_other(chromium, folder, result):
    (folder / "notebook.html").write_text(NOTEBOOK % result._repr_html_(), encoding="utf-8")
    dom = chromium("--dump-dom", (folder / "notebook.html").as_uri()).stdout
    seen = json.loads(re.search(r">(\[.*\])</body>", dom)[1])
    assert seen == ["rgb(0, 0, 0)", "rgb(23, 105, 74)", "rgba(0, 0, 0, 0)", "none", 0, 8]


def test_the_flat_dict_has_every_row_of_the_table(result):
    flat = result.to_dict()
    for row in result.to_frame().fillna({"segment": ""}).itertuples():
        name = "/".join(filter(None, [row.model, row.metric, row.segment]))
        assert (flat[f"{name}/estimate"], flat[f"{name}/low"]) == (row.estimate, row.low)
    assert flat["梯度提升/threshold"] == result.threshold("梯度提升")
    assert (flat["verdict"], flat["seed"]) == (result.verdict, 7)


def test_in_print(chromium, folder):
    chromium(f"--print-to-pdf={folder / 'report.pdf'}", (folder / "report.html").as_uri())
    assert 2 <= len(re.findall(rb"/Type /Page\b", (folder / "report.pdf").read_bytes())) <= 8


def test_the_page_stands_alone(folder):
    page = (folder / "report.html").read_text("utf-8")
    addresses = re.findall(r'(?:src|href)="([^"]*)"', page)
    assert all(address.startswith("data:") for address in addresses)
    assert not re.search(r"<script|url\(|@import|https?:", page)
    assert f"numpy {np.__version__}" in page
    pictures = [base64.b64decode(address.partition(",")[2]) for address in addresses[1:]]
    assert [b"<svg" in picture for picture in pictures] == [True] * 4


def test_the_page_ignores_and_keeps_the_users_style(result, folder):
    with matplotlib.rc_context({"text.usetex": True, "axes.facecolor": "black"}):
        assert result.to_html() == (folder / "report.html").read_text("utf-8")
        assert matplotlib.rcParams["axes.facecolor"] == "black"


def test_matrices_hold_the_counts():
    page = evaluate(DATA, label="animal", predictions="sharp", confidence_level=None).to_html()
    assert cells(page, "matrices") == list(
        map(str, sk.confusion_matrix(DATA.animal, DATA.sharp).flat)
    )
    page = evaluate(DATA, label="y", pos_label=0, predictions="flag").to_html()
    expected = sk.confusion_matrix(DATA.y, DATA.flag, labels=[1, 0])
    assert cells(page, "matrices") == list(map(str, expected.flat))
    _, fp, fn, _ = cells(evaluate(DATA, label="y", scores="price").to_html(), "matrices")
    assert fp == fn


def test_many_classes_segments_and_models_are_cut_short():
    r = np.random.default_rng(0)
    data = {name: r.integers(30, size=9000) for name in "yabcdefghij"} | {
        "s": np.arange(9000) % 250
    }
    result = evaluate(
        data,
        label="y",
        predictions=[*"abcdefghij"],
        by="s",
        metrics="accuracy",
        confidence_level=None,
    )
    page = result.to_html()
    assert all(words in page for words in ("the worst of 30 classes", "50 smaller segments"))
    assert "238 smaller segments" in repr(result)
    assert max(map(len, repr(result).splitlines())) <= 100


def rows_of(page, caption):
    table = re.search(rf"<h3>{caption}</h3>.*?<tbody>(.*?)</tbody>", page, re.S)[1]
    rows = re.findall(r"<tr>(.*?)</tr>", table, re.S)
    return [[c.strip() for c in re.findall(r"<t[hd][^>]*>([^<]*)", row)] for row in rows]


def test_many_classes_show_the_worst_and_the_commonest_confusions():
    y = np.append(np.arange(5000) % 100, 100)
    predicted = np.where((y == 7) | ((y == 60) & (np.arange(5001) < 2000)) | (y == 100), 99, y)
    data = {name: [f"c{i}" for i in column] for name, column in (("y", y), ("m", predicted))}
    page = evaluate(data, label="y", predictions="m", confidence_level=None).to_html()
    worst = rows_of(page, "m: the worst of 101 classes")
    assert [row[:3] for row in worst[:3]] == [
        ["c7", "50", "0.000"],
        ["c100", "1", "0.000"],
        ["c60", "50", "0.600"],
    ]
    assert rows_of(page, "m: the commonest confusions") == [
        ["c7", "c99", "50", "100.0%"],
        ["c60", "c99", "20", "40.0%"],
    ]
    assert "There are 71 errors in all." in page


def test_the_real_losses_of_segments_are_drawn_first():
    r, segment = np.random.default_rng(0), np.arange(6000) % 30
    y, noise = r.normal(size=(2, 6000))
    scale = np.select([segment == 17, segment == 4, segment == 9], [3, 2, 0.3], 1)
    data = {"y": y, "s": segment, "old": y + r.normal(size=6000), "new": y + scale * noise}
    options = {"label": "y", "predictions": ["old", "new"], "metrics": "mae"}
    page = evaluate(data, by="s", baseline="old", rng=0, **options).to_html()
    drawn = re.findall(r'>([^<>]*)</span>\n<span class="track" style="color: (#\w+)', page)[2:]
    assert drawn[:3] == [("17", WORSE), ("4", WORSE), ("9", BETTER)]
    assert {colour for _, colour in drawn[3:-1]} == {CHANCE}
    assert "Not drawn: 18 more segments." in page


@pytest.mark.parametrize(("n", "error"), [(600, 1e-12), (100_000, 1e-3)])
def test_binned_scores_give_the_curves_of_the_rows(n, error):
    r = np.random.default_rng(0)
    y, weights = r.random(n) < 0.1, r.random(n)
    scores = np.append((y[2:] + r.normal(size=n - 2)).round(3), [np.inf, -np.inf])
    rows = binned(Sample(Task.BINARY, [0, 1], y, {}, weights), scores)
    for measure in (roc_auc_score, average_precision_score):
        assert measure(rows.truth, rows.scores, sample_weight=rows.weights) == pytest.approx(
            measure(y, scores, sample_weight=weights), abs=error
        )


def figures_of(page):
    return re.findall(r'<img alt="([^"]*)"', page)


@pytest.mark.parametrize(
    ("options", "more"),
    [
        ({"scores": "price"}, []),
        ({"scores": FORMULA}, ["Calibration"]),
        ({"scores": "price", "costs": (2, 1)}, ["Cost curve"]),
    ],
)
def test_calibration_needs_probabilities_and_the_cost_curve_costs(options, more):
    page = evaluate(DATA, label="y", confidence_level=None, **options).to_html()
    assert figures_of(page) == ["ROC curve", "Precision-recall curve", *more]
    assert f"the share of positives, {100 * DATA.y.mean():.3g}%" in page


def test_times_are_a_line_and_other_segments_stand_beside_it():
    data = DATA.assign(day=[f"2026-03-{1 + i % 9:02}" for i in range(len(DATA))])
    result = evaluate(data, label="price", predictions=["near", "far"], by=[["day"], ["shop"]])
    page = result.to_html()
    assert figures_of(page)[:2] == ["Each model", "near - far"]
    line = base64.b64decode(re.search(r'base64,([^"]*)', page)[1]).decode()
    assert re.findall(r">(2026-03-..)<", line) == [f"2026-03-0{day}" for day in (1, 3, 5, 7, 9)]
    assert re.findall(r'class="panel">(.*?)<', page) == ["RMSE by day", "RMSE by shop"]


def test_a_page_of_items():
    data = {"a": [1, 2, 3, 4, 5] * 4, "b": [1, 1, 1, 5, 4] * 4}
    page = evaluate(data, values=["a", "b"], higher_is_better=True, baseline="a").to_html()
    assert figures_of(page) == ["The scores"]
    row = re.search(r"b against a</th>(.*?)</tr>", page, re.S)[1]
    assert re.findall(r"[\d.]+%", row) == ["20.0%", "20.0%", "60.0%"]


def test_a_page_of_class_probabilities():
    r = np.random.default_rng(0)
    y, chances = r.integers(5, size=300), r.dirichlet(np.ones(5), 300)
    data = {"y": y} | {f"p_{i}": chances[:, i] for i in range(5)}
    page = evaluate(data, label="y", probabilities={"m": "p_*"}).to_html()
    assert figures_of(page) == ["Calibration", "Near misses"]
    recalls = sk.recall_score(y, chances.argmax(1), average=None)
    table = rows_of(page[page.index('id="classes"') :], "m")
    assert [row[2] for row in table] == [f"{recall:.3f}" for recall in recalls]
    assert f"<td>{sk.log_loss(y, np.tile(np.bincount(y) / 300, (300, 1))):.4f}" in page


def test_a_page_of_regression():
    result = evaluate(DATA, label="price", predictions=["near", "far"], weight="w", n_resamples=50)
    page = result.to_html()
    assert "<h1>near is the best model.</h1>" in page
    assert (page.count("<img"), page.count("Confusion")) == (2, 0)


def test_names_stay_text_in_the_terminal_and_in_files(result, tmp_path):
    assert "\x1b" not in repr(result)
    result.save(tmp_path / "table.csv")
    with open(tmp_path / "table.csv", encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert {row["model"] for row in rows} == {"梯度提升", MARKUP, "'" + FORMULA}
    assert [float(row["low"]) for row in rows] == result.to_frame().low.tolist()
    result.save(tmp_path / "all.json")
    summary = json.loads((tmp_path / "all.json").read_text("utf-8"))
    assert summary["thresholds"][FORMULA]["threshold"] == result.threshold(FORMULA)
    assert len(summary["comparisons"]) == 3 * (5 + 3)


def test_the_input_is_never_replaced(tmp_path, monkeypatch):
    DATA.to_csv(tmp_path / "data.csv")
    before = (tmp_path / "data.csv").read_bytes()
    monkeypatch.chdir(tmp_path)
    result = evaluate("data.csv", label="y", predictions="flag")
    monkeypatch.chdir(tmp_path.parent)
    with pytest.raises(ValueError, match="it is the input"):
        result.save(tmp_path / "data.csv")
    with pytest.raises(ValueError, match="must end in"):
        result.save(tmp_path / "report.pdf")
    assert (tmp_path / "data.csv").read_bytes() == before


def test_no_label_of_a_figure_is_cut_off(monkeypatch):
    save, margins = Figure.savefig, []

    def measured(figure, *arguments, **options):
        save(figure, *arguments, **options)
        box = figure.get_tightbbox()
        margins.append(min(*box.min, *(figure.get_size_inches() - box.max)))

    monkeypatch.setattr(Figure, "savefig", measured)
    data = {"y": [0, 0, 1, 1], "s": [0.1, 0.4, 0.35, 0.8]}
    evaluate(data, label="y", scores="s", confidence_level=None).to_html()
    assert min(margins) >= 0
