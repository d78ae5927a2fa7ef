import io

import numpy as np
import pytest

import watermelon as wm
from watermelon._base import figures

CURVES = [wm.roc_curve, wm.precision_recall_curve, wm.cost_curve]


def drawn(ax):
    ax.figure.savefig(io.BytesIO(), format="png")  # a missing glyph would warn, and so fail
    return ax


@pytest.mark.parametrize("curve", CURVES)
def test_models_share_axes_and_names_stay_text(curve):
    y = [0, 1, 0, 1]
    ax = curve(y, [1, 2, 3, 4]).plot(label=r"_a $\oops$")
    curve(y, [y, [4, 3, 2, 1]], axis=1).plot(ax, label=["b", "c"])
    names = [text.get_text().split(":")[0] for text in drawn(ax).get_legend().get_texts()]
    assert names == ["\u200b" + r"_a \$\oops\$", "b", "c"]


def test_the_break_even_point_is_marked():
    ax = wm.precision_recall_curve([0, 1, 0, 1], [1, 2, 3, 4]).plot()
    assert ax.lines[-1].get_xydata().tolist() == [[0.5, 0.5]]


def test_a_long_curve_is_thinned_to_what_shows():
    r = np.random.default_rng(0)
    y = r.random(300_000) < 0.3
    curve = wm.roc_curve(y, r.normal(size=len(y)) + y)
    x, height = curve.plot().lines[-1].get_data()
    assert len(x) < 10_000
    assert np.trapezoid(height, x) == pytest.approx(curve.area, abs=1e-4)


def test_chinese_labels_render():
    if not figures._cjk_family():
        pytest.skip("this machine has no Chinese font")
    ax = drawn(wm.confusion_matrix(["好瓜", "坏瓜"], ["好瓜", "好瓜"]).plot())
    assert [tick.get_text() for tick in ax.get_xticklabels()] == ["坏瓜", "好瓜"]
    assert [text.get_text() for text in ax.texts] == ["0", "1", "0", "1"]


def test_without_a_font_one_message_says_what_to_install(monkeypatch):
    monkeypatch.setattr(figures, "_cjk_family", lambda: None)
    figures._say_what_to_install.cache_clear()
    with pytest.warns(UserWarning, match="Install Noto Sans CJK") as caught:
        drawn(wm.confusion_matrix(["好瓜", "坏瓜"], ["好瓜", "好瓜"]).plot())
    assert len(caught) == 1


@pytest.mark.parametrize(
    ("curve", "x", "y", "legend"),
    [
        (wm.roc_curve, [0, 0, 0.5, 0.5, 1], [0, 0.5, 0.5, 1, 1], "m: AUC 0.750"),
        (wm.cost_curve, [0, 0.5, 1], [0, 0.25, 0], "m: area 0.125"),
        (wm.gain_curve, [0, 0.25, 0.5, 0.75, 1], [0, 0.5, 0.5, 1, 1], "m"),
        (wm.lift_curve, [0.25, 0.5, 0.75, 1], [2, 1, 4 / 3, 1], "m"),
        (wm.calibration_curve, [0.1, 0.34, 0.9], [0, 0.5, 1], "m: ECE 0.130"),
    ],
)
def test_a_curve_draws_its_points(curve, x, y, legend):
    ax = curve([0, 0, 1, 1], [0.1, 0.38, 0.3, 0.9]).plot(label="m")
    np.testing.assert_allclose(ax.lines[-1].get_data(), [x, y])
    assert [text.get_text() for text in ax.get_legend().get_texts()] == [legend]
