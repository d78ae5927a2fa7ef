import numpy as np
import pytest
from scipy.spatial import ConvexHull

import watermelon as wm
from wmcore.ranking import convex_hull, thresholds_reached

pytestmark = pytest.mark.kernel


@pytest.mark.parametrize("count", [1, 3, 4, 10, 49, 1000])
@pytest.mark.parametrize("jitter", [0, 0.19, 0.39, 3])
@pytest.mark.parametrize("beyond", [0, 0.1, np.inf])
def test_thresholds_of_any_spacing(count, jitter, beyond):
    r = np.random.default_rng(count)
    edges = np.sort(np.arange(count) + r.uniform(-jitter, jitter, count)) / 7 - 1
    edges = np.append(edges, edges[-1] + beyond)
    near = [np.nextafter(edges, side) for side in (-np.inf, np.inf)]
    scores = np.concatenate([edges, *near, r.uniform(-2, count / 7, 999), [-np.inf, np.inf]])
    assert np.array_equal(thresholds_reached(scores, edges), edges.searchsorted(scores, "right"))


@pytest.mark.parametrize("n", [5, 40, 5000])
@pytest.mark.parametrize("seed", range(5))
def test_the_hull_is_scipys_even_with_empty_steps(n, seed):
    r = np.random.default_rng(seed)
    steps = r.poisson(np.linspace([1.5, 0.2], [0.2, 1.5], n))
    tp, fp = np.vstack([[0, 0], [1, 0], steps, [0, 1], [0, 0]]).cumsum(0).T.astype(float)
    places = convex_hull(np.array([tp, fp, tp]))
    hull = ConvexHull([*zip(fp, tp, strict=True), (fp[-1], 0)])
    expected = sorted(hull.points[hull.vertices].tolist())
    expected.remove([fp[-1], 0])
    assert np.transpose([fp, tp])[places].tolist() == expected


def test_a_row_of_tiny_weight_hides_no_corner():
    assert wm.cost_curve([1, 1, 0], [3, 2, 1], sample_weight=[1, 1e-20, 1]).area == 0
