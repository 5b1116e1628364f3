"""A class's sheets as one HTML page, on which a student types their name to get theirs.

The page must not list the class. So each sheet is compressed, and then locked with a password that is made
from its student's name, which handout.js makes again from what is typed. That hides the names from someone
who reads the source. It does not hide a sheet from someone who knows its student's name.
"""

from __future__ import annotations

import json
import secrets
import zlib
from base64 import b64encode
from collections import Counter
from collections.abc import Sequence
from hashlib import sha256
from html import escape
from importlib.resources import files

from autograd.classes.roster import Student, name_key
from autograd.views.sheets.document import Document
from autograd.views.sheets.formats import as_html

_TYPING = 'autocomplete="off" spellcheck="false"'


def page(students: Sequence[Student], documents: Sequence[Document], paper: str) -> bytes:
    """Return the page. If the sheets have no printed names, each student's name is their sheet's number."""
    bearers = Counter(name_key(student.name) for student in students)
    contents: dict[str, str] = {}
    for student, document in zip(students, documents):
        has_namesake = bearers[name_key(student.name)] > 1
        for password in passwords(student, has_namesake):
            # What two students share, such as a family's email address, opens neither sheet.
            contents[password] = "" if password in contents else as_html.sheet(document, boxes=True)
        if has_namesake and student.identifiers:
            contents[name_key(student.name)] = ""  # An empty sheet makes the page ask for an id.

    salt = secrets.token_hex(8)
    numbered = not documents[0].student
    # Sorted by their labels, the sheets are no longer in the roster's order.
    sheets = dict(sorted(_locked(html, password, salt) for password, html in contents.items()))
    data = json.dumps({"salt": salt, "numbered": numbered, "sheets": sheets})
    title = documents[0].title
    question = "Your sheet’s number" if numbered else "Your full name"
    body = (
        f'<form id="who" class="buthow-sheet"><div class="title">{escape(title)}</div><div class="fields">'
        f'<label>{question}<input id="name" required autofocus {_TYPING}></label>'
        f'<label hidden>Your ID or email address<input id="id" {_TYPING}></label>'
        '<button>Open my sheet</button></div><p role="status"></p></form><div id="sheet"></div>\n'
        f'<script id="handout" type="application/json">{data}</script>'
    )
    assets = [files(__package__) / name for name in ("handout.css", "handout.js")]
    return as_html.page(title, paper, body, [*as_html.WITH_BOXES, *assets])


def passwords(student: Student, has_namesake: bool) -> list[str]:
    """Return what opens a student's sheet. Namesakes need an id, or if they have none, their own spelling."""
    name = name_key(student.name)
    if not has_namesake:
        return [name]
    if student.identifiers:
        return list({f"{name}\n{name_key(id)}" for id in student.identifiers})
    # The two line breaks keep this apart from a name alone, and from a name with an id.
    return [f"\n\n{student.name.lower()}"]


def _locked(html: str, password: str, salt: str) -> tuple[str, str]:
    """Return the label under which the page looks for a sheet, and the locked sheet, both in base 64."""
    label = _stretch(f"label {salt} {password}", 12)
    packed = zlib.compress(html.encode())
    pad = _stretch(f"pad {salt} {password}", len(packed))
    locked = bytes(byte ^ mask for byte, mask in zip(packed, pad))
    return b64encode(label).decode(), b64encode(locked).decode()


def _stretch(text: str, length: int) -> bytes:
    """Return this many bytes, which look random and depend only on the text."""
    digests = (sha256(f"{k} {text}".encode()).digest() for k in range(length // 32 + 1))
    return b"".join(digests)[:length]
