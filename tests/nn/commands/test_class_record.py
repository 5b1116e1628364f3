"""The record of a class. record_v1/class.json must open for ever, so never remake it."""

from pathlib import Path

import pytest

from autograd.classes.roster import Student
from nn.commands import class_record
from nn.commands.class_record import read_class_record

FOLDER = Path(__file__).with_name("record_v1")


def edited(folder, old, new):
    text = (FOLDER / "class.json").read_text("utf-8")
    (folder / "class.json").write_text(text.replace(old, new), "utf-8")
    return read_class_record(folder)


def test_version_1_opens_and_makes_the_same_sheets():
    record = read_class_record(FOLDER)
    assert [entry[:2] for entry in record.entries] == [
        (Student("Placeholder, Zoë", ("101",)), "Placeholder, Zoë"),
        (Student("Sample, Sam", ("102",)), "Sample, Sam (102)"),
        (Student("Sample, Sam", ("103",)), "Sample, Sam (103)"),
    ]
    assert record.entries[0].sheet == "50043ea767c7e85b"
    assert [record.sheet(entry).answers for entry in record.entries] == [e.answers for e in record.entries]


@pytest.mark.parametrize(
    ("old", "new"), [("week3", "week4"), ('"lr": null', '"lr": 0.1'), ('"z": -4.5', '"z": -4.501')]
)
def test_a_sheet_that_comes_out_differently_is_refused(old, new, tmp_path):
    record = edited(tmp_path, old, new)
    with pytest.raises(ValueError, match="differs from the one handed out"):
        record.sheet(record.entries[0])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 1', '"version": 2', "version 2.*Upgrade"),
        ('"students"', '"pupils"', "damaged: 'students'"),
        ('"seed"', '"sed"', "damaged: 'seed'"),
        ('"secret"', '"secrets"', "damaged.*secrets"),
        ("{", "", "cannot be read as JSON"),
    ],
)
def test_a_damaged_record_is_named_with_its_fault(old, new, message, tmp_path):
    with pytest.raises(ValueError, match=f"class.json .*{message}"):
        record = edited(tmp_path, old, new)
        record.sheet(record.entries[0])


def test_a_missing_or_huge_record_is_refused(tmp_path, monkeypatch):
    with pytest.raises(ValueError, match="Give the folder that buthow homework wrote"):
        read_class_record(tmp_path)
    monkeypatch.setattr(class_record, "MAX_BYTES", 100)
    with pytest.raises(ValueError, match="up to 100 bytes"):
        read_class_record(FOLDER)
