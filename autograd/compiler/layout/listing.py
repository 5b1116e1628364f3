"""A scalar program as text, for people to read."""

from __future__ import annotations

from autograd import ops
from autograd.compiler.layout.scalar import ScalarProgram
from autograd.compiler.machine import GATE, KERNEL_OPS, MULADD, OUTPUT, PICK, SCATTER
from autograd.compiler.passes.graph import MINUS_ONE, NOTHING, ONE, ZERO
from autograd.compiler.passes.steps import OUT, runs

#: A program of more steps than this shows only the first three of each run, and only this many lines.
_SHOWN = 60


class Listing:
    """What `jit(f).program(x)` returns. Print it.

    `traced` counts the ops that f made, `steps` the instructions for its value and gradient, and
    `runs` the stretches of like instructions, each of which is one tight loop.
    """

    def __init__(self, program: ScalarProgram, variables: int) -> None:
        self._program, self._variables = program, variables
        self._runs = runs(program.steps)
        self.traced, self.steps, self.runs = program.graph.traced, len(program.steps), len(self._runs)

    def __repr__(self) -> str:
        lines = []
        for instruction, first, count in self._runs[:_SHOWN].tolist():
            rows = self._program.steps[first : first + count, OUT:][: None if self.steps <= _SHOWN else 3]
            lines += [self._step(instruction, *row) for row in rows.tolist()]
            if len(rows) < count:
                lines.append(f"    … and {count - len(rows):,} more of this kind")
        if len(lines) > _SHOWN or self.runs > _SHOWN:
            lines[_SHOWN:] = ["… and so on"]
        sizes = f"{self.traced:,} traced ops became {self.steps:,} steps in {self.runs:,} runs"
        return "\n  ".join([f"{sizes} (∂v is v's gradient):", *lines])

    def _name(self, address: int) -> str:
        graph = self._program.graph
        size, outputs = len(graph.kind), len(graph.outputs)
        if address >= 2 * size:
            i = address - 2 * size
            return (
                f"gradient[{i - outputs}]" if i >= outputs else "result" if outputs == 1 else f"result[{i}]"
            )
        if address >= size:
            return "1" if address - size == graph.outputs[0] else "∂" + self._name(address - size)
        if address in graph.constants:
            return f"{graph.constants[address] + 0.0:g}"
        i = address - 4
        if i < len(graph.inputs):
            return f"x[{i}]" if i < self._variables else f"argument[{i - self._variables}]"
        i -= len(graph.inputs)
        return (graph.leaves[i].label if i < len(graph.leaves) else "") or f"v{i + 1}"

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
        term = a if row[2] in (ONE, MINUS_ONE) else b if a == "1" else f"{a} * {b}"
        sign = "-" if row[2] == MINUS_ONE else "+"
        if row[3] == row[0]:
            text = f"{out} {sign}= {term}"
        else:
            text = (
                f"{out} = {sign.strip('+')}{term}"
                if row[3] in (ZERO, NOTHING)
                else f"{out} = {c} {sign} {term}"
            )
        return f"{text}    (blocked where {b} is 0)" if instruction == GATE else text
