import numpy as np
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wmcore.columns.texts import distinct_texts

pytestmark = pytest.mark.kernel


def check(column):
    texts, seen = column.to_list(), {}
    codes, first_rows = distinct_texts(column)
    assert codes.tolist() == [seen.setdefault(text, len(seen)) for text in texts]
    np.testing.assert_array_equal(first_rows, np.unique(codes, return_index=True)[1])


@given(st.lists(st.text("a\0瓜", max_size=20)))
def test_codes_are_those_of_a_dict(texts):
    check(pl.Series(texts * 2, dtype=pl.String))


def test_texts_that_differ_in_one_byte():
    texts = ["x" * i + "y" + "x" * (n - i) for n in range(40) for i in range(n + 1)]
    check(pl.Series(texts + texts[::-1]))


@pytest.mark.parametrize("prefix", ["", "a name too long for its view "])
def test_many_texts_in_sliced_chunks(prefix):
    numbers = np.random.default_rng(0).integers(12_000, size=(3, 10_000))
    chunks = [prefix + pl.Series(row).cast(pl.String) for row in numbers]
    check(pl.concat(chunks, rechunk=False)[7:-7])


@pytest.mark.parametrize(
    "column",
    [
        pl.Series([1]),
        pl.Series(["a", None]),
        pl.DataFrame({"a": ["a"]}),
        pa.chunked_array([["a"]]),
        ["a"],
        None,
    ],
)
def test_bad_arguments_raise(column):
    with pytest.raises((ValueError, TypeError)):
        distinct_texts(column)
