import io
import itertools
import os
import subprocess
import sys
import sysconfig
import threading
import zipfile
from pathlib import Path

import pytest
from jupyter_client.manager import start_new_kernel

from autograd import Value, break_at
from tests.editor import Editor

PROGRAM = """\
import autograd
from autograd import Value, break_at
w, x = Value(0.5), Value(7.0)
loss = w * x * 3
loss.backward(on_step=break_at("w"))
print("finished", w.grad, autograd.__file__)
"""


@pytest.fixture(autouse=True)
def breakpoints_on(monkeypatch):
    monkeypatch.delenv("PYTHONBREAKPOINT", raising=False)


@pytest.fixture
def stops(monkeypatch):
    """The local variables at each stop."""
    seen = []
    monkeypatch.setattr(sys, "breakpointhook", lambda: seen.append(dict(sys._getframe(1).f_locals)))
    return seen


def test_it_takes_a_name_a_value_or_a_predicate(stops):
    x = Value(2.0)
    h = 3 * x
    y = h * h + h
    for target, expected in [
        ("h", [1, 6, 6]),
        (x, [39]),
        (y, [1, 1]),
        (lambda step: step.after > 10, [6, 39]),
    ]:
        x.grad = 0
        stops.clear()
        y.backward(on_step=break_at(target))
        assert [stop["contribution"] for stop in stops] == expected
    last = stops[-1]
    assert [last[name] for name in ("node", "input", "upstream", "local", "before", "after")] == [
        h,
        x,
        13,
        3,
        0,
        39,
    ]


def test_it_stops_where_its_symbols_cannot_be_printed(stops, monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(printed := io.BytesIO(), "cp1252"))
    w = Value(1.0)
    (w * 2).backward(on_step=break_at(w))
    assert [seen["local"] for seen in stops] == [2] and b"PYTHONUTF8=1" in printed.getvalue()


def test_one_breakpoint_serves_a_whole_loop(stops):
    w, stop = Value(1.0), break_at("w")
    for k in (2, 3, 4):
        (w * k).backward(on_step=stop)
    assert [seen["local"] for seen in stops] == [2, 3, 4]


def test_a_later_pass_from_an_inner_node_has_its_own_root(stops, capsys):
    w, stop = Value(1.0, "w"), break_at("w")
    h = (w + 1) * 2
    y = h * 3
    y.backward(on_step=stop)
    h.backward(on_step=stop)
    assert "∂h/∂w: 6 → 8" in capsys.readouterr().out


def test_a_target_that_matches_nothing_is_an_error_and_changes_no_gradient(stops):
    weight = Value(1.0)
    with pytest.raises(ValueError, match=r"No node is called 'wieght'\. The nearest names are weight"):
        (weight * 2).backward(on_step=break_at("wieght"))
    with pytest.raises(ValueError, match="is not in this graph"):
        (weight * 2).backward(on_step=break_at(Value(1.0)))
    with pytest.raises(TypeError, match="Call break_at with where to stop"):
        (weight * 2).backward(on_step=break_at)
    with pytest.raises(TypeError, match="a Value, a name or a function"):
        break_at(3)
    assert (weight.grad, stops) == (0, [])


def test_pythonbreakpoint_0_turns_it_off(stops, monkeypatch):
    monkeypatch.setenv("PYTHONBREAKPOINT", "0")
    w = Value(1.0)
    (w * 2).backward(on_step=break_at(w))
    assert (w.grad, stops) == (2, [])


def test_pdb_stops_and_shows_local():
    typed = "p 'seen', local, upstream, contribution, input.data, node.data\nc\n"
    run = subprocess.run(
        [sys.executable, "-c", PROGRAM], input=typed, capture_output=True, text=True, timeout=60
    )
    assert "('seen', 7.0, 3.0, 21.0, 0.5, 3.5)" in run.stdout
    assert "finished 21.0" in run.stdout


@pytest.fixture
def kernel():
    manager, client = start_new_kernel(startup_timeout=120)
    yield client
    client.stop_channels()
    manager.shutdown_kernel(now=True)


def test_a_jupyter_kernel_stops_and_shows_local(kernel):
    typed, shown = ["p 'seen', local", "c"], []
    reply = kernel.execute_interactive(
        PROGRAM,
        allow_stdin=True,
        timeout=120,
        stdin_hook=lambda request: kernel.input(typed.pop(0)),
        output_hook=lambda message: shown.append(message["content"].get("text", "")),
    )
    assert reply["content"]["status"] == "ok"
    assert "('seen', 7.0)" in "".join(shown)
    assert "finished 21.0" in "".join(shown)


def test_quitting_pdb_gives_the_leaves_their_gradients_back(kernel):
    kernel.execute_interactive(PROGRAM, allow_stdin=True, timeout=120, stdin_hook=lambda _: kernel.input("q"))
    assert printed(kernel, "print(w.grad)") == "0.0\n"


def printed(kernel, code):
    shown = []
    kernel.execute_interactive(
        code, timeout=120, output_hook=lambda message: shown.append(message["content"].get("text", ""))
    )
    return "".join(shown)


def test_a_kernel_with_its_debugger_on_stops_in_that_and_terminate_lets_the_pass_finish(kernel):
    def ask(command, **arguments):
        request = {"seq": next(numbers), "type": "request", "command": command, "arguments": arguments}
        kernel.control_channel.send(kernel.session.msg("debug_request", request))
        return kernel.control_channel.get_msg(timeout=120)["content"].get("body")

    numbers = itertools.count(1)
    ask("initialize", adapterID="", clientID="jupyterlab", pathFormat="path")
    ask("attach")
    ask("configurationDone")
    kernel.execute(PROGRAM, allow_stdin=False)
    while (event := kernel.get_iopub_msg(timeout=120)["content"]).get("event") != "stopped":
        assert "traceback" not in event and "finished" not in event.get("text", "")
    top = ask("stackTrace", threadId=event["body"]["threadId"])["stackFrames"][0]
    assert ask("evaluate", expression="local", frameId=top["id"])["result"] == "7.0"
    ask("disconnect", restart=False, terminateDebuggee=False)  # This is what JupyterLab's Terminate sends.
    assert printed(kernel, "print(w.grad)") == "21.0\n"


@pytest.fixture
def installed_python(tmp_path):
    """The interpreter of a new environment, with our wheel in its site-packages."""
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=Path(__file__).parents[3], check=True, capture_output=True)
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "env"], check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(packages := next(tmp_path.rglob("site-packages")))
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    return tmp_path / "env" / ("Scripts" if os.name == "nt" else "bin") / "python"


def test_vs_code_stops_in_the_installed_wheel_with_just_my_code(installed_python, tmp_path):
    program = tmp_path / "course" / "lesson.py"
    program.parent.mkdir()
    program.write_text(PROGRAM)
    command = [sys.executable, "-m", "debugpy.adapter"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as adapter:
        (watchdog := threading.Timer(120, adapter.kill)).start()
        try:
            editor = Editor(adapter)
            editor.ask("initialize", adapterID="debugpy", clientID="vscode", pathFormat="path")
            launch = {"program": str(program), "cwd": str(program.parent), "python": str(installed_python)}
            editor.send("launch", justMyCode=True, console="internalConsole", **launch)
            editor.wait("event", "initialized")
            editor.send("configurationDone")
            event = editor.wait("event", "stopped", "terminated")
            assert event["event"] == "stopped", editor.output()
            thread = event["body"]["threadId"]
            top = editor.ask("stackTrace", threadId=thread)["stackFrames"][0]
            scope = editor.ask("scopes", frameId=top["id"])["scopes"][0]
            variables = editor.ask("variables", variablesReference=scope["variablesReference"])["variables"]
            source = Path(top["source"]["path"]).read_text(encoding="utf-8")
            editor.send("continue", threadId=thread)
            editor.wait("event", "terminated")
            editor.send("disconnect")
        finally:
            watchdog.cancel()
    shown = {variable["name"]: variable["value"] for variable in variables}
    assert [shown[name] for name in ("local", "upstream", "contribution")] == ["7.0", "3.0", "21.0"]
    assert shown["input"].startswith("Value(data=0.5")
    assert "∂node/∂input" in source
    assert "finished 21.0" in editor.output()
    assert str(next((tmp_path / "env").rglob("autograd"))) in editor.output()
