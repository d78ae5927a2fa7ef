"""The manual's examples run, and its links lead somewhere.

With WATERMELON_REDRAW=1, each image in docs/figures is drawn anew by the example above it.
"""

import doctest
import os
import re
import shlex
from importlib.util import find_spec
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
OPTIONAL = ("lightgbm", "torch")  # examples that import these run only where they are installed
BLOCK = re.compile(
    r"^```(python|pycon|sh)\n(.*?)^```(?:\n\n!\[[^]]*\]\((figures/.*?)\))?", re.S | re.M
)
pages = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def run(text, names, place):
    test = doctest.DocTestParser().get_doctest(text, names, place, place, 0)
    report = []
    failed, _ = doctest.DocTestRunner(optionflags=FLAGS).run(
        test, out=report.append, clear_globs=False
    )
    assert not failed, "".join(report)
    names.update(test.globs)


@pages
@pytest.mark.filterwarnings("ignore:No font on this machine")
def test_examples(page, tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "__main__"}
    for kind, code, figure in BLOCK.findall(page.read_text("utf-8")):
        if any(f"import {name}" in code and not find_spec(name) for name in OPTIONAL):
            continue
        if kind == "pycon":
            run(code, names, page.name)
        elif kind == "python":
            exec(compile(code, page.name, "exec"), names)
        elif page.name in ("recipes.md", "tutorial.md"):  # other pages do not make their files
            status, _, message = command(*shlex.split(code.replace("\\\n", ""))[1:])
            assert not status, message
        if figure:
            assert plt.get_fignums(), f"the example above {figure} draws nothing"
            if os.environ.get("WATERMELON_REDRAW"):
                plt.savefig(page.parent / figure, dpi=110)
            plt.close("all")


@pages
def test_links(page):
    targets = re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
