"""The symbols for a network's parts: ours, either lecture's, or a teacher's own.

A notation maps each of our symbols to some mathematics, in whose subscripts and superscripts i, j and l
stand for the input, the unit and the layer. Our symbol, such as "w" or "delta", is called the role.
A role that ends in `_out` is for the last layer alone. naming.py gives the symbols to the nodes.

>>> hamilton = Symbols("hamilton", depth=2, outputs=1)
>>> hamilton.one("a", 1, 2), hamilton.one("a", 2, 1), hamilton.one("w", 2, 1, 2), hamilton.whole("w", 1)
('h₂', 'ŷ', 'wₒᵤₜ,₂', 'W')
>>> Symbols({"w": "θ_{ji}^{[l]}"}, depth=2, outputs=1).one("w", 1, 2, 12).latex
'\\\\theta_{2,12}^{[1]}'
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence, Set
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
_LAYERED = "z", "a", "delta", "w", "b"  # the roles that every layer has
_KEYS = *_OURS, *(f"{role}_out" for role in _LAYERED)
_INDICES = {letter: Atom(slot, slot) for letter, slot in zip("ijl", SLOTS)}
_COMMA = Atom(",", ",")


class Symbols:
    """A notation, for a network of `depth` layers with this many `outputs`.

    An index that a symbol lacks is added wherever two parts would otherwise have one name.
    """

    def __init__(self, notation: Notation, depth: int = 1, outputs: int = 1) -> None:
        self._given = _checked(notation)
        self._depth = depth
        self._outputs = outputs
        self._formats: dict[tuple[str | bool, ...], tuple[str, str]] = {}

    def one(self, role: str, layer: int = 0, unit: int = 0, input: int = 0) -> Symbol:
        """Return the name of one number. `role` is our symbol for it, and indices count from 1."""
        # Names share a format if they have the same indices, and need commas between the same ones.
        key = role, layer == self._depth, unit > 0, input > 0, input > 9, unit > 9, layer > 9
        if key not in self._formats:
            self._formats[key] = self._format(role, layer, unit, input)
        text, latex = self._formats[key]
        indices = _digits(input), _digits(unit), _digits(layer)
        return symbol(text.format(*indices), latex.format(*indices))

    def whole(self, role: str, layer: int = 0) -> Symbol:
        """Return the name of a layer's vector or matrix, such as δ⁽²⁾ or W⁽²⁾."""
        atoms, layers = self._template(role, layer)
        capital = typeset(f"${atoms[0].text.upper()}$")
        if role == "w" and not self.is_vector(layer) and isinstance(capital, Symbol) and len(capital) == 1:
            atoms[0] = atoms[0]._replace(text=capital, latex=capital.latex)
        if any("l" in _indices_in(atom.high) for atom in atoms):  # The notation has its own raised layer.
            return write(_filled(atoms, {"l": read(str(layer))}))
        has_low_layer = self._depth > 1 and any("l" in _indices_in(atom.low) for atom in atoms)
        atoms = _filled(atoms, {})
        if layer > 0 and (layers > 1 or has_low_layer):
            atoms = _with_scripts(atoms, [], read(f"({layer})"))
        return write(atoms)

    def is_vector(self, layer: int) -> bool:
        """Say whether a layer's weights are written as a column, as in Hamilton's ŷ = wₒᵤₜᵀh."""
        return self._outputs == 1 and layer == self._depth and "w_out" in self._given

    def letter(self, role: str, layer: int = 0) -> Symbol:
        """Return a role's symbol with no indices, such as δ."""
        atoms, _ = self._template(role, layer)
        return write(_filled(atoms, {}))

    def linear(self, layer: int) -> str:
        """Return the role of a unit with no activation: "z", unless the notation has a name for an output."""
        return "a" if layer == self._depth and "a_out" in self._given else "z"

    def _template(self, role: str, layer: int) -> tuple[list[Atom], int]:
        """Return a role's symbol in this layer, and how many layers share it."""
        last = self._given.get(f"{role}_out")
        if last and layer == self._depth:
            return read(last), 1
        atoms = read(self._given.get(role, _OURS[role]))
        if role not in _LAYERED:
            return atoms, 0
        return atoms, self._depth - 1 if last else self._depth

    def _format(self, role: str, layer: int, unit: int, input: int) -> tuple[str, str]:
        """Return a name as two format strings, in Unicode and in LaTeX, since a layer may need thousands."""
        atoms, layers = self._template(role, layer)
        numbers = {"i": input, "j": unit, "l": layer}  # 0 leaves an index out.
        is_default = role in ("z", "a", "delta") and role not in self._given
        if layer == self._depth and self._outputs == 1 and (is_default or f"{role}_out" in self._given):
            numbers |= {"j": 0, "l": 0}  # The only output needs no number.

        # Add the indices that this name needs and the notation lacks.
        present = {letter for atom in atoms for letter in _indices_in([*atom.low, *atom.high])}
        low = [Atom(letter, letter) for letter in "ij" if numbers[letter] and letter not in present]
        needs_layer = layers > 1 and numbers["l"] > 0 and "l" not in present
        atoms = _with_scripts(atoms, low, read("(l)") if needs_layer else [])

        placeholders = {letter: [_INDICES[letter]] for letter in numbers if numbers[letter] > 0}
        two_digits = {letter for letter in numbers if numbers[letter] > 9}
        name = write(_filled(atoms, placeholders, two_digits))
        return _as_format_string(name), _as_format_string(name.latex)


def _as_format_string(name: str) -> str:
    """Turn each placeholder into a field: {2[1]} takes the third index, in the second form of `_digits`."""
    name = name.replace("{", "{{").replace("}", "}}")
    for form, slots in enumerate((SLOTS, LOW_SLOTS, HIGH_SLOTS)):
        for index, slot in enumerate(slots):
            name = name.replace(slot, f"{{{index}[{form}]}}")
    return name


def _checked(notation: Notation) -> Mapping[str, str]:
    """Return the LaTeX that a notation gives for each role. Raise ValueError if it is no notation."""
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


def _indices_in(script: Sequence[Atom]) -> set[str]:
    """Return the indices in a script. In a word, such as "hid", i is only a letter."""
    runs = "".join(atom.latex if atom.latex.isalpha() else " " for atom in script).split()
    return {letter for run in runs if set(run) <= set(_INDICES) for letter in run}


def _with_scripts(atoms: list[Atom], low: Sequence[Atom], high: Sequence[Atom]) -> list[Atom]:
    """Return the atoms with more in the last one's scripts."""
    *first, last = atoms
    if last.low and low:
        low = [_COMMA, *low]
    return [*first, last._replace(low=[*last.low, *low], high=[*last.high, *high])]


def _filled(
    atoms: list[Atom], fill: Mapping[str, list[Atom]], two_digits: Set[str] = frozenset()
) -> list[Atom]:
    """Return the atoms with each index replaced by its `fill`, or left out if it has none.

    In a script where one index has `two_digits`, commas keep the indices apart.
    """

    def filled_script(old: Sequence[Atom]) -> list[Atom]:
        indices = _indices_in(old)
        new: list[Atom] = []
        follows_index = False
        for atom in old:
            if atom.latex not in indices:
                new.append(atom)
                follows_index = False
            elif atom.latex in fill:
                if follows_index and indices & two_digits:
                    new.append(_COMMA)
                new += fill[atom.latex]
                follows_index = True
        # An index that was left out may have left a comma at one end, or nothing but brackets.
        while new and _COMMA in (new[0], new[-1]):
            new.pop(0 if new[0] == _COMMA else -1)
        if indices and not write(new).strip("()[],"):
            return []
        return new

    return [atom._replace(low=filled_script(atom.low), high=filled_script(atom.high)) for atom in atoms]


@lru_cache(4096)
def _digits(number: int) -> tuple[str, str, str]:
    """Return a number on the line, lowered and raised: 12, ₁₂ and ¹²."""
    digits = str(number)
    return digits, "".join(LOWERED[digit] for digit in digits), "".join(RAISED[digit] for digit in digits)
