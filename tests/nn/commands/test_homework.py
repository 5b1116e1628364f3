"""`buthow homework`: who gets which sheet, and what it leaves in the folder."""

import pytest

import nn
from autograd.views.sheets.formats import as_html
from nn.commands import main
from nn.commands.class_record import read_class_record
from tests.views.sheets.test_formats import run

CANVAS = """Student,ID,Section,Week 3 (17)
    Points Possible,,,10
"Sample, Sam",102,A,
"Placeholder, Zoë",101,A,
"Sample, Sam",103,B,
"""


def hand_out(folder, students, *options):
    """Run the command on a file that holds this text, and return its record."""
    file = folder.with_suffix(".csv")
    file.write_text(students, "utf-8")
    main(["homework", "2-2-1", "--students", str(file), "--out", str(folder), "--format", "html", *options])
    return read_class_record(folder)


def test_the_command_writes_a_sheet_and_a_key_for_each_student(tmp_path):
    assert main(["homework", "2-2-1", "--students", "3", "--out", str(tmp_path / "new" / "sheets")]) == 0
    files = sorted((tmp_path / "new" / "sheets").glob("*-*"))
    assert [file.name for file in files] == [
        f"{kind}-0{k}.pdf" for kind in ("key", "sheet") for k in (1, 2, 3)
    ]
    assert len({file.read_bytes() for file in files}) == 6


def test_a_name_stays_text_in_a_file_name_and_seeds_its_sheet(tmp_path):
    names = tmp_path / "names.txt"
    names.write_text("Zoë O'Neil\r\n\r\n../../x\r\n李 雷\r\n*?\r\n", "utf-8-sig")
    main(["homework", "2-2-1", "--students", str(names), "--out", str(tmp_path / "out"), "--format", "html"])
    stems = sorted(file.stem for file in (tmp_path / "out").glob("sheet-*"))
    assert stems == ["sheet-01-Zoë-O-Neil", "sheet-02-x", "sheet-03-李-雷", "sheet-04"]
    again = nn.homework([2, 2, 1], seed="Zoë O'Neil").key._repr_html_()
    assert again in (tmp_path / "out" / "key-01-Zoë-O-Neil.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("2x2", "as in 2-2-1"),
        ("2-1 --students 0", "from 1 to 2,000"),
        ("2-1 --students 2001", "from 1 to 2,000"),
        ("2-1 --students absent.txt", "absent.txt"),
        ("2-1 --students twice.txt", "'Ada' is listed twice"),
        ("2-1 --out twice.txt", "twice.txt"),
        ("2-1 --lr -1", "positive"),
    ],
)
def test_the_command_says_what_is_wrong_and_writes_nothing(arguments, message, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "twice.txt").write_text("Ada\nAlan\n ada\n")
    with pytest.raises(SystemExit):
        main(["homework", *arguments.split()])
    assert message in capsys.readouterr().err and len(list(tmp_path.iterdir())) == 1


def test_a_roster_is_recorded_in_order_with_ids_in_the_seeds_of_namesakes_only(tmp_path, capsys):
    record = hand_out(tmp_path / "week", CANVAS, "--lr", "0.1", "--activation", "tanh")
    seeds = ["Sample, Sam (102)", "Placeholder, Zoë", "Sample, Sam (103)"]
    assert [entry.seed for entry in record.entries] == seeds
    for entry, key in zip(record.entries, sorted((tmp_path / "week").glob("key-*")), strict=True):
        assert record.sheet(entry).key._repr_html_() in key.read_text("utf-8")
    _, public, private = capsys.readouterr().out.splitlines()
    assert public.startswith("Hand out") and "handout.html" in public
    assert private.startswith("Keep private") and "class.json" in private


def test_a_roster_gets_a_new_secret_that_only_the_record_holds(tmp_path):
    first = hand_out(tmp_path / "first", CANVAS)
    second = hand_out(tmp_path / "second", CANVAS)
    assert first.entries[0].answers != second.entries[0].answers
    assert first.entries[0].sheet != second.entries[0].sheet
    secret = first.options["secret"]
    holders = [file.name for file in (tmp_path / "first").iterdir() if secret in file.read_text("utf-8")]
    assert holders == ["class.json"]


def test_with_the_same_secret_a_late_student_changes_nobody_elses_sheet(tmp_path):
    first = hand_out(tmp_path / "first", CANVAS)
    second = hand_out(
        tmp_path / "second", CANVAS + "Late Example,104,A,", "--secret", first.options["secret"]
    )
    assert second.entries[:3] == first.entries


def test_a_list_of_names_has_no_secret_whatever_its_ending(tmp_path):
    names = ["Placeholder, Zoë", "Sam Sample", "Sample Sam"]
    record = hand_out(tmp_path / "week", "\n".join(names))
    expected = [nn.homework([2, 2, 1], seed=name).answers for name in names]
    assert [entry.answers for entry in record.entries] == expected


@pytest.mark.parametrize("held", ["sheet-01.pdf", "key-07-Sam.tex", "class.json", "handout.pdf"])
def test_a_folder_of_sheets_is_refused_and_unchanged(held, tmp_path, capsys):
    (tmp_path / held).write_text("edited")
    with pytest.raises(SystemExit):
        main(["homework", "2-1", "--out", str(tmp_path)])
    assert f"already holds homework, such as {held}" in capsys.readouterr().err
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {held: "edited"}


def test_an_interrupted_run_leaves_nothing_to_block_the_next(tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(as_html, "write", interrupt)
    assert main(["homework", "2-1", "--format", "html", "--out", str(tmp_path)]) == 130
    assert list(tmp_path.iterdir()) == []


def test_the_pdf_to_print_is_the_sheets_alone_each_with_its_own_page_numbers(tmp_path):
    main(["homework", "3-4-3-2", "--lr", "0.1", "--students", "2", "--out", str(tmp_path)])
    first, second, together = (
        run("pdftotext", "-raw", f"{name}.pdf", "-", folder=tmp_path)
        for name in ("sheet-01", "sheet-02", "handout")
    )
    assert first.count("\f") > 1  # pages
    assert together == first + second
