"""The book's example data."""

from __future__ import annotations

from watermelon._base.frames import Frame, data_frame

__all__ = ["load_table_1_1"]


def load_table_1_1() -> tuple[Frame, list[str]]:
    """Load the four melons of the book's table 1.1.

    Returns
    -------
    X : DataFrame
        The columns 色泽 (colour), 根蒂 (root) and 敲声 (sound).
    y : list of str
        是 (yes) for a good melon, and 否 (no) for a bad one.

    Examples
    --------
    >>> import watermelon as wm
    >>> X, y = wm.datasets.load_table_1_1()
    >>> X.shape, y
    ((4, 3), ['是', '是', '否', '否'])
    """
    columns = {
        "色泽": ["青绿", "乌黑", "青绿", "乌黑"],
        "根蒂": ["蜷缩", "蜷缩", "硬挺", "稍蜷"],
        "敲声": ["浊响", "浊响", "清脆", "沉闷"],
    }
    return data_frame(columns), ["是", "是", "否", "否"]
