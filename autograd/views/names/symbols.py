"""The symbols for a network's parts: ours, either lecture's, or a teacher's own.

A notation maps each of our symbols to some mathematics, in whose subscripts and superscripts i, j and l
stand for the input, the unit and the layer. A key that ends in `_out` is for the last layer alone.

>>> hamilton = Symbols("hamilton", depth=2, outputs=1)
>>> hamilton.one("a", 1, 2), hamilton.one("a", 2, 1), hamilton.one("w", 2, 1, 2), hamilton.whole("w", 1)
('h₂', 'ŷ', 'wₒᵤₜ,₂', 'W')
>>> Symbols({"w": "θ_{ji}^{[l]}"}, depth=2, outputs=1).one("w", 1, 2, 12).latex
'\\\\theta_{2,12}^{[1]}'
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence, Set
from functools import lru_cache

from autograd.views.names.mathematics import (
    HIGH_SLOTS,
    LOW_SLOTS,
    LOWERED,
    RAISED,
    SLOTS,
    Atom,
    Symbol,
    read,
    symbol,
    typeset,
    write,
)

#: What a view takes as `notation=`.
Notation = str | Mapping[str, str] | None

_OURS = {
    **{"loss": r"\textit{loss}", "x": "x_i", "y": "y", "g": "g", "w": "w_{ij}", "b": "b_j"},
    **{"z": "z_{lj}", "a": "a_{lj}", "delta": r"\delta_{lj}", "rate": r"\eta"},
}
_LECTURES = {
    "li": {"loss": "E", "rate": r"\alpha"},
    "hamilton": {
        **{"loss": "J", "g": r"\varphi", "z": "z_j", "a": "h_j", "w": "w_{ji}", "delta": r"\delta_j"},
        **{"z_out": r"z_{\text{out},j}", "a_out": r"\hat{y}_j", "delta_out": r"\delta_{\text{out},j}"},
        **{"w_out": r"w_{\text{out},ji}", "b_out": r"b_{\text{out},j}", "rate": r"\alpha"},
    },
}
_LAYERED = "z", "a", "delta", "w", "b"
_KEYS = *_OURS, *(f"{role}_out" for role in _LAYERED)
_INDICES = {letter: Atom(slot, slot) for letter, slot in zip("ijl", SLOTS)}
_COMMA = Atom(",", ",")


class Symbols:
    """A notation, for a network of `depth` layers with this many `outputs`.

    An index that a symbol lacks is added wherever two parts would otherwise have one name.
    """

    def __init__(self, notation: Notation, depth: int = 1, outputs: int = 1) -> None:
        self._given, self._depth, self._outputs = _checked(notation), depth, outputs
        self._forms: dict[tuple[object, ...], tuple[str, str]] = {}

    def one(self, role: str, layer: int = 0, unit: int = 0, input: int = 0) -> Symbol:
        """Return the name of one number. `role` is our symbol for it, and indices count from 1."""
        key = role, layer == self._depth, unit > 0, input > 0, input > 9, unit > 9, layer > 9
        if key not in self._forms:
            self._forms[key] = self._form(role, layer, unit, input)
        text, latex = self._forms[key]
        indices = _digits(input), _digits(unit), _digits(layer)
        return symbol(text.format(*indices), latex.format(*indices))

    def whole(self, role: str, layer: int = 0) -> Symbol:
        """Return the name of a layer's vector or matrix, such as δ⁽²⁾ or W⁽²⁾."""
        atoms, layers = self._template(role, layer)
        capital = typeset(f"${atoms[0].text.upper()}$")
        if role == "w" and not self.is_vector(layer) and isinstance(capital, Symbol) and len(capital) == 1:
            atoms[0] = atoms[0]._replace(text=capital, latex=capital.latex)
        number = read(str(layer))
        if any("l" in _letters(atom.high) for atom in atoms):
            return write(_filled(atoms, lambda letter: number * (letter == "l")))
        layered = layers > 1 or (self._depth > 1 and any("l" in _letters(atom.low) for atom in atoms))
        atoms = _filled(atoms, lambda _: [])
        return write(_with(atoms, [], read(f"({layer})") * (layered and layer > 0)))

    def is_vector(self, layer: int) -> bool:
        """Say whether a layer's weights are written as a column, as in Hamilton's ŷ = wₒᵤₜᵀh."""
        return self._outputs == 1 and layer == self._depth and "w_out" in self._given

    def letter(self, role: str, layer: int = 0) -> Symbol:
        """Return a role's symbol with no indices, such as δ."""
        return write(_filled(self._template(role, layer)[0], lambda _: []))

    def linear(self, layer: int) -> str:
        """Return the role of a unit with no activation: "z", unless the notation has a name for an output."""
        return "a" if layer == self._depth and "a_out" in self._given else "z"

    def _template(self, role: str, layer: int) -> tuple[list[Atom], int]:
        """Return a role's symbol in this layer, and how many layers share it."""
        last = self._given.get(f"{role}_out")
        if last and layer == self._depth:
            return read(last), 1
        return read(self._given.get(role, _OURS[role])), (self._depth - bool(last)) * (role in _LAYERED)

    def _form(self, role: str, layer: int, unit: int, input: int) -> tuple[str, str]:
        """Return a name as two format strings, in Unicode and in LaTeX, since a layer may need thousands."""
        atoms, layers = self._template(role, layer)
        numbers = {"i": input, "j": unit, "l": layer}
        is_ours = role in ("z", "a", "delta") and role not in self._given
        if layer == self._depth and self._outputs == 1 and (is_ours or f"{role}_out" in self._given):
            numbers |= {"j": 0, "l": 0}  # The only output needs no number.
        present = {letter for atom in atoms for letter in _letters([*atom.low, *atom.high])}
        low = [Atom(letter, letter) for letter in "ij" if numbers[letter] and letter not in present]
        atoms = _with(atoms, low, read("(l)") * (layers > 1 and numbers["l"] > 0 and "l" not in present))
        apart = {letter for letter, number in numbers.items() if number > 9}
        name = write(_filled(atoms, lambda letter: [_INDICES[letter]] * (numbers[letter] > 0), apart))
        text, latex = (form.replace("{", "{{").replace("}", "}}") for form in (name, name.latex))
        for size, slots in enumerate((SLOTS, LOW_SLOTS, HIGH_SLOTS)):
            fields = {ord(slot): f"{{{k}[{size}]}}" for k, slot in enumerate(slots)}
            text, latex = text.translate(fields), latex.translate(fields)
        return text, latex


def _checked(notation: Notation) -> Mapping[str, str]:
    if notation is None:
        return {}
    if isinstance(notation, str) and notation.lower() in _LECTURES:
        return _LECTURES[notation.lower()]
    if not isinstance(notation, Mapping):
        raise ValueError(
            f'notation is "hamilton", "li" or a dict such as {{"loss": "C"}}, but got {notation!r:.60}.'
        )
    given = {}
    for key, source in notation.items():
        if key not in _KEYS:
            raise ValueError(
                f"A notation's keys are {', '.join(_KEYS)}, but got {key!r:.60}. "
                "To rename any other node, set its .label."
            )
        try:
            given[key] = source.strip().removeprefix("$").removesuffix("$") if isinstance(source, str) else ""
            if not write(read(given[key])).strip():
                raise ValueError('it should be a symbol, such as "h_j"')
        except ValueError as error:
            raise ValueError(f"The notation for {key}, {source!r:.60}, cannot be typeset: {error}.") from None
    return given


def _letters(script: Sequence[Atom]) -> set[str]:
    """Return the indices in a script. In a word, such as "hid", i is only a letter."""
    runs = "".join(atom.latex if atom.latex.isalpha() else " " for atom in script).split()
    return {letter for run in runs if set(run) <= set(_INDICES) for letter in run}


def _with(atoms: list[Atom], low: Sequence[Atom], high: Sequence[Atom]) -> list[Atom]:
    """Return the atoms with more in the last one's scripts."""
    *first, last = atoms
    return [
        *first,
        last._replace(low=[*last.low, *[_COMMA] * bool(last.low and low), *low], high=[*last.high, *high]),
    ]


def _filled(
    atoms: list[Atom], fill: Callable[[str], list[Atom]], apart: Set[str] = frozenset()
) -> list[Atom]:
    """Return the atoms with each index replaced. Commas keep an index that is `apart` from its neighbours."""

    def script(old: Sequence[Atom]) -> list[Atom]:
        letters, new, follows = _letters(old), list[Atom](), False
        for atom in old:
            if atom.latex not in letters:
                new, follows = [*new, atom], False
            elif number := fill(atom.latex):
                new, follows = [*new, *[_COMMA] * (follows and not apart.isdisjoint(letters)), *number], True
        while new and _COMMA in (new[0], new[-1]):
            new.pop(0 if new[0] == _COMMA else -1)
        return [] if letters and not write(new).strip("()[],") else new

    return [atom._replace(low=script(atom.low), high=script(atom.high)) for atom in atoms]


@lru_cache(4096)
def _digits(number: int) -> tuple[str, str, str]:
    digits = str(number)
    return digits, "".join(map(LOWERED.__getitem__, digits)), "".join(map(RAISED.__getitem__, digits))
