"""Save the results of every public call and command, or compare files of them.

    python tests/same_results.py save FILE
    python tests/same_results.py compare FILE FILE...

Text and whole numbers must be equal. Floats may differ in their last digits, as logarithms and
SciPy's distributions come from each platform's own libraries.
"""

import json
import math
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

TOLERANCE = 1e-10
COMMANDS = [
    "dnf 2 3 3",
    "evaluate 西瓜.csv --label 好瓜 --positive 是 --score 旧 --score 新 --by 色泽 --seed 0",
    "rank 排名.csv --higher-is-better",
]


def of_commands(folder):
    from every_call import CLASSES, TABLE, A, B, Y

    rows = [
        f"{'否是'[y]},{a},{b},{'青乌白'[c]}" for y, a, b, c in zip(Y, A, B, CLASSES, strict=True)
    ]
    (folder / "西瓜.csv").write_text("\n".join(["好瓜,旧,新,色泽", *rows * 9]), "gb18030")
    rows = [f"第{i}组,{a},{b},{c}" for i, (a, b, c) in enumerate(TABLE)]
    (folder / "排名.csv").write_text("\n".join(["数据集,甲,乙,丙", *rows]), "utf-8")
    for line in COMMANDS:
        command = [sys.executable, "-m", "watermelon", *line.split(), "--json"]
        output = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, check=True).stdout
        yield line, json.loads(output)


def save(path):
    from every_call import CALLS, LARGE_CALLS

    warnings.simplefilter("ignore", UserWarning)
    results = {f"{call.name} {i}": call() for i, call in enumerate(CALLS + LARGE_CALLS)}
    with tempfile.TemporaryDirectory() as folder:
        results.update(of_commands(Path(folder)))
    Path(path).write_text(json.dumps(results), "utf-8")


def leaves(value, place=()):
    if isinstance(value, list | dict) and value:
        for key, item in enumerate(value) if isinstance(value, list) else value.items():
            yield from leaves(item, (*place, key))
    else:
        yield place, value


def compare(first, *others):
    expected, *results = (dict(leaves(json.loads(Path(p).read_bytes()))) for p in (first, *others))
    n_faults = 0
    for path, result in zip(others, results, strict=True):
        pairs = {at: (expected.get(at, ...), result.get(at, ...)) for at in expected | result}
        unequal = {at: (a, b) for at, (a, b) in pairs.items() if a != b}
        gaps = {at: gap(*pair) for at, pair in unequal.items()}
        faults = [at for at in gaps if not gaps[at] <= TOLERANCE]
        print(
            f"{Path(path).stem}: {len(pairs) - len(unequal):,} of {len(pairs):,} values equal "
            f"those of {Path(first).stem}; the largest gap is {max(gaps.values(), default=0):.1e}"
        )
        for at in faults[:20]:
            print("  ", at, *unequal[at])
        n_faults += len(faults)
    sys.exit(bool(n_faults))


def gap(a, b):
    """Relative, but for numbers near 0, which are mostly differences of numbers near 1."""
    is_float = isinstance(a, float) and isinstance(b, float)
    return abs(a - b) / max(abs(a), abs(b), 1e-4) if is_float else math.inf


if __name__ == "__main__":
    {"save": save, "compare": compare}[sys.argv[1]](*sys.argv[2:])
