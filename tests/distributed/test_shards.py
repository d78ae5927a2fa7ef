import numpy as np
import pytest

from watermelon.distributed.ranking.shards import gathered, pack, to_frame

pytestmark = pytest.mark.kernel


@pytest.mark.parametrize("n", [0, 1, 1000])
@pytest.mark.parametrize("dtype", ["f4", "f8", "i8", "u8"])
def test_each_range_gets_its_rows_and_its_place_on_the_curve(dtype, n):
    rng = np.random.default_rng(n)
    scores, positive = rng.integers(0, 20, n).astype(dtype), rng.random(n) < 0.3
    scores[scores == 0] = -0.0
    weights = np.arange(n, dtype=float)
    frame = to_frame(pack(positive, scores, weights, np.array([0, 7, 8, 15], dtype), 0))
    for i, (low, high) in enumerate([(15, 99), (8, 15), (7, 8), (0, 7), (-99, 0)]):
        rows = gathered(frame[i : i + 1], dtype)
        inside = (low < scores) & (scores < high)
        expected = np.r_[np.flatnonzero(inside & positive), np.flatnonzero(inside & ~positive)]
        np.testing.assert_array_equal(rows.scores, scores[expected], strict=True)
        np.testing.assert_array_equal(rows.positive, positive[expected])
        np.testing.assert_array_equal([] if rows.weights is None else rows.weights, expected)
        passed = scores >= high, scores > low, scores >= low, True
        marks = [[weights[own & p].sum() for p in passed] for own in (positive, ~positive)]
        assert rows.marks.tolist() == marks
