import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from nn.commands import main
from tests.checks.review.learners import CLOSURES, NETWORK, PAIRS, edited
from tests.classes.test_downloads import zipped

WRONG = edited(PAIRS, r"1 - t \* t", "1 - t")
NO_BIAS = edited(NETWORK, r"self.w \+ \[self.b\]", "self.w")


def notebook(*cells):
    return json.dumps({"cells": [{"cell_type": "code", "source": cell.splitlines(True)} for cell in cells]})


@pytest.fixture
def hand_in(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def hand_in(files):
        for name, text in files.items():
            (path := Path("class", name)).parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, "utf-8")

    return hand_in


def graded(capsys, *arguments):
    status = main(["review", "--json", *arguments])
    results = json.loads(capsys.readouterr().out)
    assert all(
        list(result) == ["student", "score", "note", "file", "passed", "mistakes"] for result in results
    )
    assert status == (0 if all(result["passed"] for result in results) else 1)
    return {
        Path(result["file"]).relative_to("class").as_posix(): (
            result["score"],
            *(m["kind"] for m in result["mistakes"]),
        )
        for result in results
    }


def test_a_bad_submission_costs_that_student_alone(hand_in, capsys):
    cases = {
        "right.py": (f"import random\nrandom.seed(0)\nprint('[')\nopen('litter', 'w')\n{PAIRS}", 1),
        "autograd.py": (CLOSURES, 1),
        "random.py": (WRONG, 0.969, "local"),
        "José 2.0.py": (f"\ufeff{PAIRS}\nif __name__ == '__main__': input()", 1),
        "asks.py": (f"{PAIRS}\ninput()", 1),
        "crashes.py": ("import os\nos._exit(3)", 0, "load"),
        "exits.py": ("raise SystemExit", 0, "load"),
        "syntax.py": ("class Value(:", 0, "load"),
        "empty.py": ("", 0, "absent"),
        "ours.py": ("from autograd import Value", 0, "borrowed"),
        "damaged.ipynb": ("{", 0, "load"),
    }
    hand_in({name: text for name, (text, *_) in cases.items()})
    assert graded(capsys, "class", "--timeout", "60") == {name: case[1:] for name, case in cases.items()}
    assert sorted(path.name for path in Path().rglob("*")) == sorted([*cases, "class"])


def test_a_file_that_hangs_is_stopped(hand_in, capsys):
    hand_in({"spins.py": "while True: pass", "sleeps.py": "import time\ntime.sleep(600)"})
    assert graded(capsys, "class", "--timeout", "1") == {"spins.py": (0, "slow"), "sleeps.py": (0, "slow")}


def test_a_notebook_is_graded_on_its_last_definitions_and_its_experiments_are_not_run(hand_in, capsys):
    patch = (
        "def sine(x): return make(math.sin(x.data), 'sin', (x, SIGN[0] * math.cos(x.data)))\nValue.sin = sine"
    )
    hand_in(
        {
            "a.ipynb": notebook(
                "%matplotlib inline\n!pip install x\nimport absent",
                WRONG,
                "a = = 1",
                PAIRS,
                "while True: pass",
            ),
            "b.ipynb": notebook(PAIRS, "SIGN = [1]", "SIGN[0] = -1", patch, "input()"),
            "c.ipynb": notebook(CLOSURES, NO_BIAS),
            ".ipynb_checkpoints/a.ipynb": notebook(WRONG),
        }
    )
    expected = {"a.ipynb": (1,), "b.ipynb": (0.972, "local"), "c.ipynb": (0.932, "parameters")}
    assert graded(capsys, "class") == expected


def test_a_draft_is_not_marked_in_place_of_a_last_class_that_does_not_parse(hand_in, capsys):
    slip = edited(PAIRS, r"def tanh\(self\):", "def tanh(self)")
    hand_in({"last.ipynb": notebook(PAIRS, slip), "mended.ipynb": notebook(slip, PAIRS)})
    assert graded(capsys, "class") == {"last.ipynb": (0, "load"), "mended.ipynb": (1,)}


def test_ipythons_own_lines_cost_a_cell_nothing(hand_in, capsys):
    lines = "! pip install x\n!./setup.sh\nmath.tanh?\n??math\nodd = (1\n  != 2)"
    hand_in({"a.ipynb": notebook(f"{lines}\nimport math", edited(PAIRS, "import math", ""))})
    assert graded(capsys, "class") == {"a.ipynb": (1,)}


def test_work_with_no_code_in_it_has_a_row_and_no_score(hand_in, capsys):
    hand_in({"ann.py": PAIRS, "bo.zip": "", "cy/report.pdf": "", ".DS_Store": "", "di/x/a.py": PAIRS})
    assert graded(capsys, "class") == {"ann.py": (1,), "bo.zip": (None,), "cy": (None,), "di/x/a.py": (1,)}


def test_a_download_gives_one_row_for_each_student_in_the_gradebook(hand_in, capsys):
    files = {
        "samplebo_102_1_engine-1.py": CLOSURES,
        "samplebo_102_2_nn.py": f"from engine import Value\n{NETWORK}",
        "exampleal_101_3_engine.py": "class Value(:",
        "exampleal_LATE_101_4_engine-1.py": PAIRS,
        "otherdi_104_5_engine.py": "",
        "visitor_999_6_engine.py": PAIRS,
    }
    zipped(Path("download.zip"), files)
    rows = [
        "Student,ID,Engine",
        "Points Possible,,10",
        "Bo Sample,102,",
        "Al Example,101,",
        "Cy,103,",
        "Di,104,",
    ]
    Path("export.csv").write_text("\n".join(rows))
    main(["review", "download.zip", "--out", "marked", "--gradebook", "export.csv", "--json"])
    results = json.loads(capsys.readouterr().out)
    scores = [("Bo Sample", 1), ("Al Example", 1), ("Cy", None), ("Di", 0), ("visitor", None)]
    assert [(result["student"], result["score"]) for result in results] == scores
    assert "MLP" in Path("marked/feedback/01-bo-sample.html").read_text("utf-8")
    filled = ["Bo Sample,102,10", "Al Example,101,10", "Cy,103,", "Di,104,0"]
    assert Path("marked/gradebook.csv").read_text().splitlines()[2:] == filled


def test_results_written_among_the_work_are_not_taken_for_a_students(hand_in, capsys):
    hand_in({"ann.py": PAIRS})
    for _ in range(2):
        assert graded(capsys, "class", "--out", "class/marked") == {"ann.py": (1,)}


def test_unusual_names_can_be_given(hand_in, capsys):
    hand_in({"a.py": CLOSURES.replace("backward", "unwind").replace("grad", "blame")})
    assert graded(capsys, "class")["a.py"][0] is None
    assert graded(capsys, "class", "--grad", "blame", "--backward", "unwind") == {"a.py": (1,)}


def test_an_error_in_a_library_points_to_the_students_own_line(hand_in, capsys):
    hand_in({"a.py": "import json\njson.loads('{')"})
    main(["review", "class"])
    assert "in line 2: json.loads('{')" in capsys.readouterr().out


def test_a_students_folder_is_one_submission(hand_in, capsys):
    hand_in(
        {
            "ann/engine.py": CLOSURES,
            "ann/nn.py": f"from engine import Value\n{NO_BIAS}\nwhile True: pass",
            "bo/autograd/engine.py": CLOSURES,
            "bo/autograd/nn.py": f"from autograd.engine import Value\n{NO_BIAS}",
            "cy/grad/__init__.py": "from .engine import Value",
            "cy/grad/engine.py": f"from . import settings\n{CLOSURES}",
            "cy/grad/settings.py": "",
            "cy/grad/nn.py": f"from .engine import Value\n{NETWORK}",
            "di/notes.py": "print('to do')",
        }
    )
    assert graded(capsys, "class") == {
        "ann/engine.py": (0.932, "parameters"),
        "bo/autograd/engine.py": (0.932, "parameters"),
        "cy/grad/engine.py": (1,),
        "di/notes.py": (0, "absent"),
    }
    assert graded(capsys, "class/ann") == {"ann/engine.py": (0.932, "parameters")}


def test_required_ops_count(hand_in, capsys):
    hand_in({"a.py": PAIRS})
    assert graded(capsys, "class/a.py", "--require", "tanh,exp") == {"a.py": (1,)}
    assert graded(capsys, "class/a.py", "--require", "tanh,relu", "--require", "log") == {
        "a.py": (0.8, "missing")
    }


def test_the_table_and_the_feedback_keep_a_students_text_as_text(hand_in):
    hand_in({"autograd.py": PAIRS, "b.py": WRONG, "c.py": "raise ValueError('\\x1b[2J\\n==== é')"})
    environment = {**os.environ, "PYTHONIOENCODING": "ascii", "PYTHONPATH": str(Path(__file__).parents[3])}
    command = [sys.executable, "-P", "-m", "nn.commands", "review", "autograd.py", "b.py", "c.py"]
    done = subprocess.run(command, cwd="class", env=environment, capture_output=True, encoding="utf-8")
    assert (done.returncode, done.stderr) == (1, "")
    assert done.stdout.splitlines()[:6] == [
        "Student   Score  Result",
        "autograd   1.00  Passes",
        "b          0.97  A local derivative is wrong, in tanh",
        "c          0.00  The file cannot be loaded",
        "",
        "Scored: 3 of 3. Mean: 0.66. Full marks: 1.",
    ]
    assert "\x1b" not in done.stdout and "ValueError: \\x1b[2J ==== é" in done.stdout
    assert done.stdout.count("\n==== ") == 3


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["absent.py"], "no file or folder 'absent.py'"),
        (["class/empty"], "no .py file or notebook"),
        (["class", "--require", "tahn"], "knows no op 'tahn'"),
        (["class", "--timeout", "0"], "above 0"),
    ],
)
def test_bad_arguments_are_named(hand_in, capsys, arguments, words):
    hand_in({"a.py": PAIRS, "empty/notes.txt": ""})
    with pytest.raises(SystemExit, match="2"):
        main(["review", *arguments])
    assert words in capsys.readouterr().err
