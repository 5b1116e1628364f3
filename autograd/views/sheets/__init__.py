"""Worksheets: a backward pass as an exercise, with its key and its marking.

Start with `worksheet.py`, which is what users call, and `exercise.py`, which lists a graph's blanks.

Printing a sheet or its key:
    `working.py` finds each blank's formula, `content.py` the words and `picture.py` the picture. Together
    they make a `Document`, from `document.py`, which `formats/` writes as HTML, PDF or LaTeX.
Reading the answers:
    `answer_file.py` opens a file that was handed in, `blank_names.py` reads a blank's name, and
    `typed_numbers.py` reads its number.
Marking them:
    `marking.py` judges each number against the key, and against what `attempt.py` makes of the student's
    earlier numbers. `slips.py` and `network_slips.py` name the mistake, so a new kind of slip goes there.
    `fillers.py` and `other_sheet.py` look at the sheet as a whole. The result is in `marks.py`.
"""
