"""The manual as a site: `sphinx-build -W -c docs . build/site`.

The pages are plain Markdown. The menu comes from the README's tables, and the reference from the
docstrings.
"""

import inspect
import re
import shutil
from pathlib import Path

import watermelon
import watermelon.distributed

project = html_title = "watermelon"
extensions = [
    "myst_parser",
    "sphinx.ext.autodoc",
    "sphinx.ext.autosummary",
    "sphinx.ext.napoleon",
    "sphinx_copybutton",
]
root_doc = "README"
include_patterns = ["README.md", "CHANGELOG.md", "docs/**"]
exclude_patterns = [".*", "build"]
html_theme = "furo"
toc_object_entries_show_parents = "hide"
html_show_copyright = html_copy_source = False
html_theme_options = {"light_css_variables": {"code-font-size": "72%"}}  # to fit 100 columns
copybutton_exclude = ".linenos, .gp, .go"  # prompts and output
myst_heading_anchors = 3
smartquotes_action = "D"  # dashes only: curly quotes would spoil the values of options
default_role = "code"
autodoc_typehints = "none"  # the docstrings give the types in words
autosummary_generate = False
napoleon_custom_sections = [("Attributes", "params_style")]
napoleon_google_docstring = napoleon_use_param = napoleon_use_rtype = False

AREAS = {
    "report": "Reports",
    "measures": "Performance measures",
    "inference": "Intervals and tests",
    "experiments": "Experiments",
    "concepts": "Concepts",
    "datasets": "Data sets",
    "metrics": "watermelon.metrics",
    "distributed": "watermelon.distributed",
    "_base": "Errors and warnings",
}


def area(thing):
    """The subpackage that defines something, or None if another library does."""
    package, _, rest = str(getattr(thing, "__module__", None)).partition(".")
    return rest.partition(".")[0] if package == "watermelon" else None


def entry(name, thing):
    if not inspect.isclass(thing):
        return f".. autofunction:: {name}\n"
    members = {
        name
        for base in filter(area, thing.__mro__)
        for name, member in vars(base).items()
        if not name.startswith("_")
        and area(getattr(member, "fget", getattr(member, "func", inspect.unwrap(member))))
    }
    signature = "" if "Parameters\n" in thing.__doc__ else "()"  # users do not make results
    listed = f"   :members: {', '.join(sorted(members))}\n" if members else ""
    return f".. autoclass:: {name}{signature}\n{listed}"


def write_reference(app):
    folder = Path(app.confdir, "reference")
    folder.mkdir(exist_ok=True)
    for key, title in AREAS.items():
        is_module = key in ("datasets", "metrics", "distributed")
        module = getattr(watermelon, key) if is_module else watermelon
        names = vars(module) if is_module else module.__all__
        things = {name: getattr(module, name) for name in sorted(names, key=str.swapcase)}
        things = {n: x for n, x in things.items() if area(x) == key and not n.startswith("_")}
        if key == "distributed":
            things = {name: things[name] for name in sorted(module.__all__)}
        text = [
            f"{title}\n{'=' * len(title)}\n",
            f".. {'automodule' if is_module else 'currentmodule'}:: {module.__name__}\n",
            ".. autosummary::\n   :signatures: none\n",
            *(f"   {name}" for name in things),
            "",
            *(entry(name, thing) for name, thing in things.items()),
        ]
        (folder / f"{key.strip('_')}.rst").write_text("\n".join(text), "utf-8")


def keep_colons(app, kind, name, thing, options, lines):
    if kind == "property" and lines:  # Napoleon takes all before the first colon for a type
        lines[0] = ": " + lines[0]


def toctree(pages, *options):
    return "\n".join(["\n```{toctree}", *options, *pages, "```\n"])


def add_menu(app, page, source):
    if page == "README":
        for caption, table in re.findall(
            r"^\| (.+?) \|.*\n\|[-|]+\n((?:\| \[.*\n)+)", source[0], re.M
        ):
            pages = [
                f"{title} <{path}>" for title, path in re.findall(r"\[(.+?)\]\((.+?)\)", table)
            ]
            source[0] += toctree(pages, f":caption: {caption}", ":hidden:")
    elif page == "docs/reference":
        source[0] += toctree([f"reference/{key.strip('_')}" for key in AREAS], ":maxdepth: 1")


def set_language(app, page, template, context, tree):
    if page.endswith(".zh"):  # or a browser may draw the characters in their Japanese forms
        context["language"] = "zh-CN"


def add_index(app, error):
    if not error and app.builder.name == "html":
        shutil.copy(Path(app.outdir, "README.html"), Path(app.outdir, "index.html"))


def setup(app):
    app.connect("builder-inited", write_reference)
    app.connect("autodoc-process-docstring", keep_colons, priority=0)
    app.connect("source-read", add_menu)
    app.connect("html-page-context", set_language)
    app.connect("build-finished", add_index)
