"""The program of scalar.py as text, for people to read. It shows the steps before they have addresses."""

from __future__ import annotations

from autograd import ops
from autograd.compiler.layout.scalar import ScalarProgram
from autograd.compiler.machine import GATE, KERNEL_OPS, MULADD, OUTPUT, PICK, SCATTER
from autograd.compiler.passes.graph import FIRST_INPUT, MINUS_ONE, NOTHING, ONE, ZERO
from autograd.compiler.passes.steps import OUT, runs

#: A program of more steps than this shows only the first three of each run, and only this many lines.
_SHOWN = 60


class Listing:
    """What `jit(f).program(x)` returns. Print it.

    `traced` counts the ops that f made, `steps` the instructions for its value and gradient, and
    `runs` the stretches of like instructions, each of which is one tight loop.
    """

    def __init__(self, program: ScalarProgram, variables: int) -> None:
        self._program = program
        self._variables = variables
        self._runs = runs(program.steps)
        self.traced = program.graph.traced
        self.steps = len(program.steps)
        self.runs = len(self._runs)

    def __repr__(self) -> str:
        lines = []
        for instruction, first, count in self._runs[:_SHOWN].tolist():
            shown = count if self.steps <= _SHOWN else min(count, 3)
            rows = self._program.steps[first : first + shown, OUT:]
            lines += [self._step(instruction, *row) for row in rows.tolist()]
            if len(rows) < count:
                lines.append(f"    … and {count - len(rows):,} more of this kind")
        if len(lines) > _SHOWN or self.runs > _SHOWN:
            lines[_SHOWN:] = ["… and so on"]
        sizes = f"{self.traced:,} traced ops became {self.steps:,} steps in {self.runs:,} runs"
        return "\n  ".join([f"{sizes} (∂v is v's gradient):", *lines])

    def _name(self, address: int) -> str:
        """Name a number in a step. The nodes come first, then their gradients, and then the results."""
        graph = self._program.graph
        size = len(graph.kind)
        outputs = len(graph.outputs)
        if address >= 2 * size:
            i = address - 2 * size
            if i >= outputs:
                return f"gradient[{i - outputs}]"
            return "result" if outputs == 1 else f"result[{i}]"
        if address >= size:
            return "1" if address - size == graph.outputs[0] else "∂" + self._name(address - size)
        if address in graph.constants:
            return f"{graph.constants[address] + 0.0:g}"
        i = address - FIRST_INPUT
        if i < len(graph.inputs):
            return f"x[{i}]" if i < self._variables else f"argument[{i - self._variables}]"
        i -= len(graph.inputs)
        if i < len(graph.leaves) and graph.leaves[i].label:
            return graph.leaves[i].label
        return f"v{i + 1}"

    def _step(self, instruction: int, *row: int) -> str:
        out, a, b, c = map(self._name, row)
        op = KERNEL_OPS[instruction] if instruction < MULADD else None
        if instruction == OUTPUT or op is ops.detach:
            return f"{out} = {a}"
        if instruction in (PICK, SCATTER):
            return f"{out} = list{b}[{a}]" if instruction == PICK else f"∂list{b}[{a}] += {out}"
        if op is not None:
            operands = ", ".join([a, b, c][: len(op.partials)])
            return f"{out} = {op.name}({operands})" if op.name[0].isalpha() else f"{out} = {a} {op.name} {b}"

        # What is left is out = a·b + c. Leave out a factor of 1, and a c of 0.
        out_node, _, b_node, c_node = row
        if b_node in (ONE, MINUS_ONE):
            term = a
        elif a == "1":
            term = b
        else:
            term = f"{a} * {b}"
        sign = "-" if b_node == MINUS_ONE else "+"
        if c_node == out_node:
            text = f"{out} {sign}= {term}"
        elif c_node in (ZERO, NOTHING):
            text = f"{out} = -{term}" if sign == "-" else f"{out} = {term}"
        else:
            text = f"{out} = {c} {sign} {term}"
        return f"{text}    (blocked where {b} is 0)" if instruction == GATE else text
