import io
import signal
import subprocess
import sys

import pytest

import nn
from autograd import Value, debug, total


@pytest.fixture
def answers(monkeypatch, capsys):
    """Type these lines at the prompt, and return what each one printed."""

    def run(*lines, root=None):
        x = Value(2.0)
        h = 3 * x
        y = h * h + h
        monkeypatch.setattr(sys, "stdin", io.StringIO("".join(f"{line}\n" for line in lines)))
        debug(y if root is None else root)
        assert (x.grad, h.grad, y.grad) == (0, 0, 0)
        return capsys.readouterr().out.split("(buthow) ")[1:]

    return run


def test_a_step_shows_its_arithmetic(answers):
    assert answers("step 5")[0].splitlines() == [
        "Step 5 of 5: h → x, where h = 3 · x = 6",
        "  upstream × local = contribution",
        "   ∂y/∂h   × ∂h/∂x",
        "     13    ×   3   =      39",
        "  ∂y/∂x: 0 → 39, complete",
        "The backward pass is finished.",
        "  ∂y/∂x = 39",
    ]


def test_enter_steps_at_first_and_then_repeats_the_last_command(answers):
    said = answers("", "s 2", "", "back", "", "u 9")
    assert [text[:6] for text in said[:6]] == ["Step 1", "Step 3", "Step 5", "Step 4", "Step 3", "At the"]


def test_next_takes_one_node_at_a_time(answers):
    first, second, third, past, _ = answers("n", "", "", "")
    assert [text.count("Step ") for text in (first, second, third, past)] == [2, 2, 1, 0]
    assert "∂y/∂h: 0 → 1, waiting for v1" in first
    assert "∂y/∂h: 7 → 13, complete" in second
    assert "finished" in past


def test_continue_stops_at_each_edge_into_a_breakpoint(answers):
    said = answers("break h", "c", "", "clear h", "c", "b h", "restart", "c")
    assert said[0] == "Breakpoints: h\n"
    assert [said[i][:6] for i in (1, 2, 4, 7)] == ["Step 2", "Step 3", "Step 5", "Step 2"]
    assert "already complete" in said[5]


def test_print_shows_the_gradient_so_far(answers):
    said = answers("s 3", "p h", "x", "p local", "p h.grad", "explain x")
    assert said[1] == said[4] == "h = 3 · x = 6\n∂y/∂h = 7, waiting for v1\n"
    assert said[2] == "x = 2\n∂y/∂x = 0, waiting for h\n"
    assert said[3] == "6.0\n"
    assert said[5].startswith("∂y/∂x = 39, the sum over 3 paths")


def test_where_shows_what_is_done_and_what_waits(answers):
    assert [line.split() for line in answers("s 3", "w")[1].splitlines()[2:]] == [
        ["y", "42", "1", "done"],
        [">", "v1", "36", "1", "complete"],
        ["h", "6", "7", "waiting", "for", "v1"],
        ["x", "2", "0", "waiting", "for", "h"],
    ]


def test_a_mistake_is_answered_and_the_prompt_stays(answers):
    said = answers("b hh", "step many", "1/0", "explain", "s")
    assert "The nearest names are h" in said[0]
    assert "Expected a number of steps" in said[1]
    assert "type help" in said[2]
    assert "Say which node" in said[3]
    assert said[4].startswith("Step 1")


def test_help_lists_the_commands_and_quit_leaves(answers):
    everything, one, left = answers("help", "h b", "q", "step")
    assert all(word in everything for word in "step back next continue break print where quit".split())  # noqa: SIM905
    assert one.startswith("b, break") and one.count("\n") == 1
    assert left == ""


def test_a_blocked_edge_says_why(answers):
    first, second, _ = answers("s", "s", root=(Value(1.0, "w") * -1).relu())
    assert "Blocked: this relu passes nothing to" in first
    assert "Blocked: nothing reached" in second


def test_a_network_answers_to_typed_names(answers):
    loss = nn.MLP(2, [2, 1], "tanh", seed=0)([1, 2]) ** 2
    assert "z₁₂ → w₂₂⁽¹⁾" in answers("b w22(1)", "c", root=loss)[1]


def test_a_large_graph_and_a_lone_leaf_give_short_answers(answers):
    wide = total(Value(k) for k in range(5000))
    assert all(text.count("\n") < 60 for text in answers("n", "w", "p root", "c", root=wide))
    assert "finished" in answers("s", "n", "c", "w", "p", root=Value(1.0))[2]


def test_it_takes_one_value():
    with pytest.raises(TypeError, match="from one Value"):
        debug([Value(1.0)])


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
def test_ctrl_c_leaves_the_prompt_and_the_program_goes_on():
    program = (
        "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "from autograd import Value, debug; debug(Value(1.0) * 2); print('went on')"
    )
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", program], **pipes) as child:
        seen = b""
        while not seen.endswith(b"(buthow) ") and child.poll() is None:
            seen += child.stdout.read(1)
        child.send_signal(signal.SIGINT)
        out, errors = child.communicate(timeout=60)
    assert (child.returncode, errors) == (0, b"")
    assert b"went on" in out


def test_it_names_the_nan_that_backward_names_and_no_other(answers):
    first, end, _ = answers("s", "c", root=((Value(-0.5) * 2).log() - 1) ** 2)
    assert "ln(−1)" in first and "ln(−1)" in end.partition("finished")[2]
    w = Value(-1.0)
    r = w.relu()
    said = "".join(answers(*["s"] * 6, root=(r * r).sqrt() + w))
    assert "backward() succeeds" in said and "raise" not in said


def test_it_shows_the_numbers_of_the_pass(answers):
    w = Value(3.0)
    square = w * w
    w.data = 10
    step, printed, _ = answers("s", "p w", root=square)
    assert "w has changed since" in step
    assert printed.startswith("w = 3 in this pass, and 10 now")
