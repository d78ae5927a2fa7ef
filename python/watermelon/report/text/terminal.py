"""A few short, aligned tables and the verdict."""

import textwrap

from rich.cells import cell_len

from watermelon._base.text import text_table
from watermelon.report.analysis.findings import Findings
from watermelon.report.text import tables
from watermelon.report.text.notes import notes
from watermelon.report.text.tables import Grid
from watermelon.report.text.verdict import verdict
from watermelon.report.text.wording import Cell, level

_WIDTH = 100
_MOST_ROWS = 12


def text(findings: Findings) -> str:
    request, first = findings.request, findings.metrics[0]
    heading, *reading = findings.reading
    if findings.methods:
        heading += f"; {level(findings)} intervals"
    if findings.sample and (findings.methods or request.costs):
        heading += f"; seed {request.seed}"
    heading = "\n".join([heading, *(textwrap.fill(sentence, _WIDTH) for sentence in reading)])
    grids = [
        tables.measures(findings),
        tables.comparisons(findings, findings.deciding_metrics, _MOST_ROWS),
        tables.thresholds(findings),
        *(tables.segments(findings, own, first, _MOST_ROWS) for own in findings.segmentations),
    ]
    paragraphs = [*notes(findings), " ".join(verdict(findings))]
    wrapped = (textwrap.fill(p, _WIDTH, break_on_hyphens=False) for p in paragraphs)
    return "\n\n".join([heading, *(_laid_out(grid) for grid in grids if grid.rows), *wrapped])


def _laid_out(grid: Grid) -> str:
    """Columns that do not fit go on in another block, under the same keys."""
    columns = [
        [name, *_aligned(cells)]
        for name, cells in zip(grid.header, zip(*grid.rows, strict=True), strict=True)
    ]
    keys = columns[: grid.n_keys]
    blocks = [list(keys)]
    for column in columns[grid.n_keys :]:
        width = sum(2 + max(map(cell_len, c)) for c in (*blocks[-1], column)) - 2
        if width > _WIDTH and len(blocks[-1]) > len(keys):
            blocks.append(list(keys))
        blocks[-1].append(column)
    lines = [list(zip(*block, strict=True)) for block in blocks]
    body = "\n\n".join(
        text_table(header, [row for row in rows if "".join(row[grid.n_keys :]).strip()])
        for header, *rows in lines
    )
    return "\n".join(filter(None, [grid.caption, body, grid.footnote]))


def _aligned(cells: tuple[Cell, ...]) -> list[str]:
    intervals = [c.interval and f" [{c.interval.replace(' to ', ', ')}]" for c in cells]
    remarks = [c.remark and f"  {c.remark}" for c in cells]
    first, second = max(map(len, intervals)), max(map(len, remarks))
    rows = zip(cells, intervals, remarks, strict=True)
    return [cell.text + span.ljust(first) + remark.ljust(second) for cell, span, remark in rows]
