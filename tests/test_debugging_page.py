"""The recipe in docs/debugging.md for a breakpoint on the chain rule's line, typed into a real pdb."""

import os
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
SECTION = (ROOT / "docs/debugging.md").read_text("utf-8").split("## On the chain rule's line")[1]
RULE, PROGRAM, SESSION = re.findall(r"```\w+\n(.*?)\n```", SECTION, re.S)[:3]
COMMANDS = re.findall(r"^\(Pdb\) (.*)", SESSION, re.M)


def pdb(folder, program, commands):
    script = folder / "script.py"
    script.write_text(program)
    environment = os.environ | {"PYTHONBREAKPOINT": "", "PYTHONPATH": str(ROOT), "PYTHONUTF8": "1"}
    typed = "\n".join(commands) + "\n"
    run = subprocess.run(
        [sys.executable, script], input=typed, env=environment, capture_output=True, encoding="utf-8"
    )
    return run.stdout


def line_in_the_listing(folder):
    listing = pdb(folder, PROGRAM, COMMANDS[: COMMANDS.index("longlist") + 1])
    (line,) = re.findall(rf"^ *(\d+)\s+{re.escape(RULE)}", listing, re.M)
    return line


def test_pdb_prints_what_the_page_shows(tmp_path):
    line = line_in_the_listing(tmp_path)
    printed = pdb(tmp_path, PROGRAM, [command.replace("LINE", line) for command in COMMANDS])
    shown = [text for text in SESSION.splitlines() if not text.startswith("(Pdb)")]
    assert re.findall(r"\(Pdb\) (\(\d.*)", printed) == shown


def test_a_condition_stops_only_at_the_edge_into_w(tmp_path):
    (command,) = re.findall(r"`(break LINE, .*?)`", SECTION)
    command = command.replace("LINE", line_in_the_listing(tmp_path))
    printed = pdb(tmp_path, PROGRAM, [*COMMANDS[:2], command, "continue", "p input.data", "continue"])
    assert printed.count(RULE) == 1
    assert "(Pdb) 0.5\n" in printed
