"""The course: as it is saved, as it runs from a clean kernel, and as its exercises are answered."""

import io
import re
import socket
import sys
from itertools import pairwise

import nbformat
import pytest
from nbclient.exceptions import CellExecutionError

from tests.course.answers import ANSWERS
from tests.course.runs import FOLDER, NOTEBOOKS, WIDGET, code_cells, kernel, paths_in, read

each_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)


def exercises(notebook):
    found = ((re.search(r'^check\("(.*?)"', cell.source, re.M), cell) for cell in code_cells(notebook))
    return {match[1]: cell for match, cell in found if match}


def filled(cell, answer):
    first, *rest = cell.source.split("...")
    return first + "".join(part + after for part, after in zip(answer, rest, strict=True))


def printed(cell, stream="stdout"):
    return "".join(output.text for output in cell.outputs if output.get("name") == stream)


def shown(cell):
    return [output.data for output in cell.outputs if "data" in output]


def test_there_are_seven_notebooks_and_every_exercise_has_answers():
    assert [path.name[0] for path in NOTEBOOKS] == list("1234567")
    assert [number for path in NOTEBOOKS for number in exercises(read(path))] == list(ANSWERS)


def test_each_notebook_links_to_the_next():
    for path, following in pairwise(NOTEBOOKS):
        assert f"]({following.name})" in read(path).cells[-1].source


@each_notebook
def test_it_is_saved_after_one_clean_run(path):
    notebook = read(path)
    nbformat.validate(notebook)
    cells = code_cells(notebook)
    assert [cell.execution_count for cell in cells] == list(range(1, len(cells) + 1))
    assert all(output.output_type != "error" for cell in cells for output in cell.outputs)
    assert not any(printed(cell, "stderr") or "epochs/s" in printed(cell) for cell in cells)
    assert all("is waiting for" in printed(cell) for cell in exercises(notebook).values())
    assert path.stat().st_size < 400_000


@each_notebook
def test_its_saved_pictures_need_no_trust_and_no_kernel(path):
    outputs = [data for cell in code_cells(read(path)) for data in shown(cell)]
    assert sum("image/png" in data or "<img" in data.get("text/html", "") for data in outputs) >= 3
    for before, data in zip([{}, *outputs], outputs):
        assert WIDGET not in data
        # An export that sanitises prints HTML as text, unless there is a script for it to take instead.
        assert "base64," not in data.get("text/html", "") or "application/javascript" in data
        assert "<iframe" not in data.get("text/html", "") or "image/png" in before
        assert set(data) != {"text/plain"} or not data["text/plain"].startswith(("<", "[<", "Text("))


@each_notebook
def test_it_holds_no_path_of_the_machine_that_ran_it(path):
    assert paths_in(read(path)) == []


@each_notebook
def test_it_runs_offline_and_its_checks_tell_right_from_wrong(path):
    saved, notebook = read(path), read(path)
    with kernel() as run:
        for cell, before in zip(code_cells(notebook), code_cells(saved)):
            run(cell)
            assert re.sub("Building buthow's kernels.*\n", "", printed(cell, "stderr")) == ""
            kinds = [[bool(printed(c)), any(shown(c))] for c in (cell, before)]
            assert kinds[0] == kinds[1], f"The saved output is out of date for:\n{cell.source}"

        for number, cell in exercises(notebook).items():
            assert printed(cell).startswith(f"Exercise {number} is waiting for ")
            for hint, answer in ANSWERS[number].wrong.items():
                verdict = printed(run(filled(cell, answer)))
                assert verdict.startswith(f"✗ Exercise {number}, not yet.") and hint in verdict, verdict
            assert printed(run(filled(cell, ANSWERS[number].right))) == f"✓ Exercise {number} is right.\n"

        assert printed(run('print("torch" in __import__("sys").modules)')) == "False\n"


def test_notebook_3_stops_where_it_says(capsys, monkeypatch):
    cells = [cell.source for cell in code_cells(read(NOTEBOOKS[2]))]
    scope, stops = {}, []
    monkeypatch.syspath_prepend(FOLDER)
    monkeypatch.delenv("PYTHONBREAKPOINT", raising=False)
    monkeypatch.setattr("sys.breakpointhook", lambda: stops.append(dict(sys._getframe(1).f_locals)))
    monkeypatch.setattr("sys.stdin", io.StringIO("\nbreak x\ncontinue\nwhere\nback\nquit\n"))
    # As after Run All, the later cells have had their chance to reuse a name.
    for source in cells[:2] + [source for source in cells if "Mine(" in source]:
        exec(source, scope)
    for source in [source for source in cells if "pause = False" in source]:
        exec(source.replace("pause = False", "pause = True"), scope)
    assert "Step 5 of 5: h → x" in capsys.readouterr().out
    assert [stop["input"] for stop in stops] == [scope["h"]] * 3 + [scope["x"]]
    assert (stops[-1]["before"], stops[-1]["after"]) == (0, 39)


def test_the_kernel_cannot_connect():
    with socket.create_server(("127.0.0.1", 0)) as server, kernel() as run:
        socket.create_connection(server.getsockname()).close()
        with pytest.raises(CellExecutionError, match="must run with no network"):
            run(f"import socket\nsocket.socket().connect({server.getsockname()})")
