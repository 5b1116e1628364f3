"""Reading the file that a student hands in. answers_v1.json must open for ever, so never remake it."""

import json
from datetime import UTC, datetime
from pathlib import Path

import pytest

from autograd.views.sheets.answer_file import read_answer_file

SAVED = Path(__file__).with_name("answers_v1.json").read_bytes()


def changed(**fields):
    return json.dumps(json.loads(SAVED) | fields).encode()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_version_1_opens_however_an_editor_saved_it(encoding):
    assert read_answer_file(SAVED.decode().encode(encoding), "mine.json") == (
        "50043ea767c7e85b",
        "Backpropagation by hand",
        "Placeholder, Zoë",
        datetime(2027, 1, 2, 16, 30, tzinfo=UTC),
        {"z": "−4,5", "E": " 9/2", "δ": "3", "∂E/∂w₁₁": "-3", "∂E/∂w₂₁": "", "∂E/∂b₁": "3"},
    )


BAD = {
    "empty": (b"", "cannot be read as JSON"),
    "cut short": (SAVED[:-20], "cannot be read as JSON"),
    "a photo": (b"\xff\xd8\xff\xe0", "cannot be read as JSON"),
    "deep": (b"[" * 100_000, "cannot be read as JSON"),
    "huge": (SAVED + b" " * 1_000_000, "up to 1,000,000 bytes"),
    "a list": (b"[]", "is not a buthow answer file"),
    "a record": (changed(format="buthow class record"), "is not a buthow answer file"),
    "newer": (changed(version=2), "version 2.*Upgrade"),
    "no sheet": (changed(sheet=None), "'sheet' is missing"),
    "no time": (changed(saved="today"), "damaged.*today"),
    "no zone": (changed(saved="2027-01-02T16:30"), "no time zone"),
    "not text": (changed(answers={"z": [1]}), "'z' is missing or is not a str"),
}


@pytest.mark.parametrize("case", BAD)
def test_a_bad_file_is_named_with_its_fault(case):
    content, message = BAD[case]
    with pytest.raises(ValueError, match=f"^mine.json .*{message}"):
        read_answer_file(content, "mine.json")
