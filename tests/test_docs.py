"""The examples of the README and the manual run, and their links lead somewhere.

A page's `python` blocks run in order in one module, those with `>>>` as doctests. Its `console` blocks must
print what they show. Other blocks do not run, except for the `py` blocks of docs/pytorch.md
where PyTorch is installed. Docstrings run through pytest's `--doctest-modules`.
"""

import doctest
import os
import re
import runpy
import shlex
import subprocess
import sys
import types

import matplotlib.pyplot as plt
import pytest

import autograd
import nn
from autograd.checks.review.causes import CAUSES
from tests.course.runs import NOTEBOOKS, read
from tests.manual.pages import PAGES, ROOT, anchors, blocks, links

FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def pages_with(language):
    found = [page for page in PAGES if any(b.language == language for b in blocks(page.read_text("utf-8")))]
    return pytest.mark.parametrize("page", found, ids=lambda page: page.name)


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Run a page's Python as the main module, in an empty folder."""
    module = types.ModuleType("__main__")
    monkeypatch.setitem(sys.modules, "__main__", module)
    monkeypatch.chdir(tmp_path)
    plt.switch_backend("agg")

    def run(page, languages=("python",)):
        for language, text, line in blocks(page.read_text("utf-8")):
            if language not in languages:
                continue
            if text.startswith(">>>"):
                test = doctest.DocTestParser().get_doctest(text, {}, page.name, str(page), line)
                test.globs, report = vars(module), []
                runner = doctest.DocTestRunner(verbose=False, optionflags=FLAGS)
                assert not runner.run(test, out=report.append, clear_globs=False).failed, "".join(report)
            else:
                exec(compile("\n" * line + text, page, "exec"), vars(module))

    yield run
    plt.close("all")


@pages_with("python")
def test_its_python_runs(page, run):
    run(page)


def test_pytorch_does_what_its_page_says(run):
    pytest.importorskip("torch")
    run(ROOT / "docs/pytorch.md", languages=("python", "py"))


@pytest.mark.parametrize("second", [">>> x + 1\n3", "assert x == 2"])
def test_a_wrong_example_fails(second, run, tmp_path):
    (page := tmp_path / "page.md").write_text(f"```python\n>>> x = 1\n```\n\n```python\n{second}\n```\n")
    with pytest.raises(AssertionError):
        run(page)


@pages_with("console")
def test_its_commands_print_what_it_shows(page, tmp_path):
    sessions = [block.text for block in blocks(page.read_text("utf-8")) if block.language == "console"]
    for entry in re.split(r"^\$ ", "".join(sessions), flags=re.M)[1:]:
        command, _, shown = entry.partition("\n")
        program, *arguments = shlex.split(command)
        assert program == "python"
        printed = subprocess.run(
            [sys.executable, *arguments],
            cwd=tmp_path,
            env=os.environ | {"PYTHONPATH": str(ROOT), "PYTHONUTF8": "1"},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        ).stdout
        assert doctest.OutputChecker().check_output(shown, printed, FLAGS), f"$ {command}\n{printed}"


@pytest.mark.parametrize("path", [*PAGES, *NOTEBOOKS], ids=lambda path: path.name)
def test_its_links_lead_somewhere(path):
    if path.suffix == ".md":
        text = path.read_text("utf-8")
    else:
        text = "\n\n".join(cell.source for cell in read(path).cells if cell.cell_type == "markdown")

    def leads(link):
        name, _, anchor = link.partition("#")
        target = path.parent / name if name else path
        return target.exists() and (not anchor or anchor in anchors(target.read_text("utf-8")))

    assert [link for link in links(text) if not leads(link)] == []


def test_the_readme_lists_every_page():
    listed = links((ROOT / "README.md").read_text("utf-8").partition("## The manual")[2])
    assert [page.name for page in ROOT.glob("docs/*.md") if f"docs/{page.name}" not in listed] == []


def test_the_api_reference_is_current_and_whole():
    saved = (ROOT / "docs/api.md").read_text("utf-8")
    assert saved == runpy.run_path(ROOT / "docs/make_api.py")["page"](), "Run: python docs/make_api.py"
    assert [
        name for name in [*autograd.__all__, *nn.__all__] if not re.search(rf"[`.]{name}[`(]", saved)
    ] == []


def test_the_files_that_the_architecture_and_the_quick_tests_name_exist():
    text = (ROOT / "docs/architecture.md").read_text("utf-8")
    named = re.findall(r"`([\w./]+(?:\.py|\.js|\.txt|/))`", text)
    folders = ("autograd", "nn", "web", "tests", "notebooks", "docs", "benchmarks")
    present = [f"{path.as_posix()}/" for folder in folders for path in (ROOT / folder).glob("**/*")]
    quick = [line for line in (ROOT / "tests/quick.txt").read_text("utf-8").splitlines() if line[0] != "-"]
    assert "autograd/ops.py" in named
    assert [name for name in named if not any(f"/{name.rstrip('/')}/" in path for path in present)] == []
    assert [name for name in quick if not (ROOT / name).exists()] == []


def test_the_rules_of_review_give_the_meaning_of_every_kind_of_finding():
    text = (ROOT / "docs/review-rules.md").read_text("utf-8")
    listed = dict(re.findall(r"^\|.*\| `(\w+)` \| (.*)\. \|$", text, re.M))
    assert listed == {kind: title for kind, (title, _) in CAUSES.items()}
