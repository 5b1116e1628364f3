"""A platform's download is sorted by student, and a bad zip is refused before it is unpacked."""

import zipfile

import pytest

from autograd.classes import downloads
from autograd.classes.roster import Student


def zipped(path, files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return path


def sorted_out(tmp_path, files):
    entries = downloads.hand_ins_in(zipped(tmp_path / "download.zip", files), tmp_path)
    return {
        each.student: {file.name: file.read_text() for file in downloads.files_in(each.path)}
        for each in downloads.by_student(entries, tmp_path)
    }


def test_canvas_files_get_their_own_names_back_and_the_latest_upload_counts(tmp_path):
    files = {
        "exampleal_101_9_engine.py": "old",
        "exampleal_LATE_101_10_engine-1.py": "new",
        "exampleal_101_8_my_nn.py": "nn",
        "samplebo_102_7_engine-2.py": "bo",
        "__MACOSX/._x": "",
    }
    assert sorted_out(tmp_path, files) == {
        Student("exampleal", ("101",)): {"engine.py": "new", "my_nn.py": "nn"},
        Student("samplebo", ("102",)): {"engine.py": "bo"},
    }


def test_names_that_only_look_like_canvass_stay_apart(tmp_path):
    found = sorted_out(tmp_path, {"lab_1_2_ann.py": "", "lab_1_2_bo.py": ""})
    assert list(found) == [Student("lab_1_2_ann"), Student("lab_1_2_bo")]


@pytest.mark.parametrize("joint", ["/", "_/", "_"])
@pytest.mark.parametrize("around", ["", "week 3/"])
def test_moodle_gives_folders_or_flat_files(tmp_path, joint, around):
    files = {f"{around}Zoë Example_7_assignsubmission_file{joint}{name}": name for name in ("a.py", "b-1.py")}
    expected = {Student("Zoë Example", ("Participant 7",)): {"a.py": "a.py", "b-1.py": "b-1.py"}}
    assert sorted_out(tmp_path, files) == expected


@pytest.mark.parametrize("name", ["../a.py", "x/../../a.py", "/a.py", "C:/a.py", "..\\a.py"])
def test_a_path_that_leaves_the_folder_is_refused(tmp_path, name):
    with pytest.raises(ValueError, match="leads out of its folder"):
        sorted_out(tmp_path, {"ok.py": "", name: ""})
    assert list(tmp_path.rglob("*.py")) == []


@pytest.mark.parametrize("damage", [lambda data: data[:60], lambda data: data[:40] + b"????" + data[44:]])
def test_a_damaged_zip_is_refused(tmp_path, damage):
    path = zipped(tmp_path / "d.zip", {"a.py": str(list(range(100)))})
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(ValueError, match=r"d\.zip cannot be unpacked"):
        downloads.hand_ins_in(path, tmp_path)
