"""A scalar program as text, for people to read."""

from __future__ import annotations

from autograd.compiler.layout.scalar import ScalarProgram
from autograd.compiler.passes.graph import MINUS_ONE, NOTHING, ONE
from autograd.compiler.runtime.machine import GATE, KERNEL_OPS, MULADD, OUTPUT

_STEPS_SHOWN, _RUNS_SHOWN = 40, 24


class Listing:
    """What `jit(f).program(x)` returns. Print it.

    `traced` counts the ops that f made, `steps` the instructions for its value and gradient, and
    `runs` the stretches of like instructions, each of which is one tight loop.
    """

    def __init__(self, program: ScalarProgram, variables: int) -> None:
        self._program, self._variables = program, variables
        self.traced, self.steps, self.runs = program.graph.traced, len(program.table), len(program.code)

    def __repr__(self) -> str:
        code = self._program.code.tolist()
        lines = [
            f"{self.traced:,} traced ops became {self.steps:,} steps in {self.runs:,} runs "
            "(∂v is v's gradient):"
        ]
        for instruction, first, count in code[: len(code) if self.steps <= _STEPS_SHOWN else _RUNS_SHOWN]:
            shown = count if self.steps <= _STEPS_SHOWN else min(count, 3)
            lines += [
                "  " + self._step(instruction, *row)
                for row in self._program.table[first : first + shown].tolist()
            ]
            if shown < count:
                lines.append(f"      … and {count - shown:,} more of this kind")
        if self.steps > _STEPS_SHOWN and self.runs > _RUNS_SHOWN:
            lines.append(f"  … and {self.runs - _RUNS_SHOWN:,} more runs")
        return "\n".join(lines)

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
        if instruction == OUTPUT:
            return f"{out} = {a}"
        if instruction < MULADD:
            op = KERNEL_OPS[instruction]
            if op.name == "detach":
                return f"{out} = {a}"
            operands = [a, b, c][: len(op.partials)]
            return f"{out} = " + (
                f"{op.name}({', '.join(operands)})" if op.name[0].isalpha() else f"{a} {op.name} {b}"
            )
        term = a if row[2] in (ONE, MINUS_ONE) else b if a == "1" else f"{a} * {b}"
        sign = "-" if row[2] == MINUS_ONE else "+"
        if row[3] == row[0]:
            text = f"{out} {sign}= {term}"
        else:
            text = f"{out} = {sign.strip('+')}{term}" if row[3] == NOTHING else f"{out} = {c} {sign} {term}"
        return f"{text}    (blocked where {b} is 0)" if instruction == GATE else text
