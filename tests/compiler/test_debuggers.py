"""A debugger stops in code that is being traced, shows its numbers, and lets it carry on compiled."""

import subprocess
import sys
import threading
from importlib.util import find_spec

import pytest

from tests.editor import Editor

JITTED = """\
from autograd import Value, jit
w = Value(2.0)
def f(xs):
    x = xs[0] + 1
    y = w * x
    STOP
    return y * y
fast = jit(f)
fast([2.0])
print("compiled", flush=True)
print("result", fast([4.0]).data)
"""

FITTED = """\
import nn
from autograd import Value
w = Value(2.0)
def model(xs):
    x = xs[0] + 1
    y = w * x
    STOP
    return y
history = nn.fit(model, [[2.0], [2.0]], [3.0, 3.0], nn.squared_error, nn.SGD([w], 0.1), 30, progress=False)
print("compiled" if history.compiled else "eager", flush=True)
print("result", round(100 * w.data, 6))
"""
STOP_LINE = {JITTED: 6, FITTED: 7}

programs = pytest.mark.parametrize("program", [JITTED, FITTED], ids=["jit", "fit"])


@pytest.fixture(autouse=True)
def breakpoints_on(monkeypatch):
    monkeypatch.delenv("PYTHONBREAKPOINT", raising=False)


@programs
@pytest.mark.parametrize("stop", ["breakpoint()", "x = x"])
def test_pdb(program, stop, tmp_path):
    path = tmp_path / "lesson.py"
    path.write_text(program.replace("STOP", stop))
    command = [sys.executable, path]
    typed = "p 'seen', x, y, y.data, bool(y > 0), len({x})\nargs\nc\n" * 40
    if stop != "breakpoint()":
        command = [sys.executable, "-m", "pdb", path]
        typed = f"break {STOP_LINE[program]}\nc\n{typed}"
        path.write_text(f"{path.read_text()}import os, sys; sys.stdout.flush(); os._exit(0)\n")
    run = subprocess.run(command, input=typed, capture_output=True, text=True, timeout=120)
    assert "compiled\nresult 100.0" in run.stdout, run.stderr
    assert "('seen', <3.0>, Value(data=6.0, grad=0.0), 6.0, True, 1)" in run.stdout
    assert "***" not in run.stdout  # how pdb reports an error


@programs
@pytest.mark.parametrize("stop", ["breakpoint()", "x = x"])
@pytest.mark.skipif(not find_spec("debugpy"), reason="needs debugpy")  # An import would affect other tests.
def test_vs_code(program, stop, tmp_path):
    path = tmp_path / "lesson.py"
    path.write_text(program.replace("STOP", stop))
    panels = []
    command = [sys.executable, "-m", "debugpy.adapter"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as adapter:
        watchdog = threading.Timer(120, adapter.kill)
        watchdog.start()
        try:
            editor = Editor(adapter)
            editor.ask("initialize", adapterID="debugpy", clientID="vscode", pathFormat="path")
            editor.send("launch", program=str(path), console="internalConsole")
            editor.wait("event", "initialized")
            if stop != "breakpoint()":
                lines = [{"line": STOP_LINE[program], "condition": "y.data != 1.234"}]
                editor.ask("setBreakpoints", source={"path": str(path)}, breakpoints=lines)
            editor.send("configurationDone")
            while (event := editor.wait("event", "stopped", "terminated"))["event"] == "stopped":
                panels.append(look_around(editor, event["body"]["threadId"]))
                editor.send("continue", threadId=event["body"]["threadId"])
            editor.send("disconnect")
        finally:
            watchdog.cancel()
    assert "compiled\nresult 100.0" in editor.output()
    assert ("<3.0>", "Value(data=6.0, grad=0.0)", "6.0", "True") in panels


def look_around(editor, thread):
    """Open every variable in the panel. Return how it shows x, y and y's data, and a watched expression."""

    def opened(parent):
        variables = editor.ask("variables", variablesReference=parent["variablesReference"])["variables"]
        return {variable["name"]: variable for variable in variables}

    frame = editor.ask("stackTrace", threadId=thread)["stackFrames"][0]["id"]
    variables = opened(editor.ask("scopes", frameId=frame)["scopes"][0])
    inside = {name: opened(each) for name, each in variables.items() if each["variablesReference"]}
    watched = editor.ask("evaluate", expression="bool(y > 0)", frameId=frame, context="watch")
    return variables["x"]["value"], variables["y"]["value"], inside["y"]["data"]["value"], watched["result"]
