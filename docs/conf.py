"""Sphinx's settings. `make site` builds the manual and the reports into build/site."""

import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

import skewbench

project, release = "skewbench", skewbench.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
root_doc = "README"
include_patterns = ["README.md", "CHANGELOG.md", "docs/*.md", "reports/**.md"]
default_role = "literal"
autodoc_typehints = "none"
autodoc_member_order = "bysource"
autodoc_default_options = {"exclude-members": "set_fit_request, set_score_request"}
napoleon_use_ivar = True
myst_heading_anchors = 3
html_theme = "furo"
html_show_copyright = html_copy_source = False

WITH_MEMBERS = ("Result", "Model", "RareEventClassifier", "HistoryFeatures")
ONLY_RETURNED = ("Result", "Model")  # users never call these, so they show no signature


def _autodoc(item: re.Match[str]) -> str:
    """The docstring in place of a line of the reference."""
    path = item[1]
    name = path.rpartition(".")[2]
    directive = "autoclass" if name[0].isupper() else "autofunction"
    signature = "()" if name in ONLY_RETURNED else ""
    options = "   :members:\n" if name in WITH_MEMBERS else ""
    return f"```{{eval-rst}}\n.. {directive}:: {path}{signature}\n{options}```\n"


def _complete(_: Any, page: str, source: list[str]) -> None:
    """The README's table of pages gives the menu, and the commands' own help their reference."""
    if page == root_doc:
        pages = re.findall(r"(?m)^\| \[.+?\]\((.+?)\.md\)", source[0])
        source[0] += "\n".join(["", "```{toctree}", ":hidden:", *pages, "```"])
    elif page == "docs/api":
        command = ["-m", "typer", "skewbench.cli.app", "utils", "docs", "--name", "skewbench"]
        text = subprocess.check_output([sys.executable, *command], encoding="utf-8")
        source[0] = re.sub(r"(?m)^- \[`(skewbench\.[\w.]+)`\].*$", _autodoc, source[0])
        source[0] += "\n" + re.sub(r"(?m)^#", "##", text)
    elif page.startswith("reports/"):
        source[0] = "---\norphan: true\n---\n" + source[0]


def _add_index(app: Any, error: Exception | None) -> None:
    if error is None:
        shutil.copy(Path(app.outdir, f"{root_doc}.html"), Path(app.outdir, "index.html"))


def setup(app: Any) -> None:
    app.connect("source-read", _complete)
    app.connect("build-finished", _add_index)
