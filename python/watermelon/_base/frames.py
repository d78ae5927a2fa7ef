"""The data frame that every `.to_frame()` returns."""

from collections.abc import Mapping
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, cast

if TYPE_CHECKING:  # a type checker that finds no pandas takes the frame as unknown, which is right
    from pandas import DataFrame as Frame
else:

    class Frame:
        """In annotations: a pandas frame where pandas is installed, and else a polars frame."""


__all__ = ["Frame", "data_frame"]


def data_frame(columns: Mapping[str, Any]) -> Frame:
    """A pandas frame where pandas is installed, and a polars frame otherwise."""
    if find_spec("pandas"):
        import pandas as pd

        return pd.DataFrame(dict(columns))
    import polars as pl

    return cast(Frame, pl.DataFrame(dict(columns), strict=False))
