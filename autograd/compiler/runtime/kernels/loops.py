"""Writing loops for LLVM from Python.

Numba's own loops only vectorise when they are long, and ours are a few vectors long. So the innermost
ones are intrinsics: Python that runs while Numba compiles, and writes the loop itself.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from llvmlite import ir
from numba import types
from numba.core import cgutils, compiler
from numba.extending import intrinsic, register_jitable

from autograd.compiler.machine import VECTOR

F = TypeVar("F", bound=Callable[..., Any])

INT, _LANE = ir.IntType(64), ir.IntType(32)
_VECTOR = ir.VectorType(ir.DoubleType(), VECTOR)
ZEROS = _VECTOR(0.0)
FLOATS, INTS, LONGS = (types.CPointer(kind) for kind in (types.float64, types.int32, types.int64))

_compiled: dict[Any, Any] = {}


def kernel(function: F, **options: Any) -> F:
    """Mark a plain function for Numba to compile when a kernel calls it."""
    register_jitable(error_model="numpy", _nrt=False, no_cfunc_wrapper=True, **options)(function)
    return function


def exact(function: F) -> F:
    """Mark one to be inlined. No multiply and add are fused, so it rounds exactly as it does eagerly."""
    return kernel(function, forceinline=True)


class _Note(ir.MDValue):  # type: ignore[misc]
    """Metadata that stays distinct from its equals, as LLVM wants for a loop and for its accesses."""

    __eq__, __hash__ = object.__eq__, object.__hash__

    def __init__(self, module: Any) -> None:
        super().__init__(module, [], name=str(len(module.metadata)))

    def descr(self, text: list[str]) -> None:
        text.append("distinct ")
        super().descr(text)


class Writer:
    """LLVM's builder, in the words that our loops need."""

    def __init__(self, context: Any, builder: Any) -> None:
        self.context, self.b = context, builder

    def at(self, pointer: Any, *offsets: Any) -> Any:
        for offset in offsets:
            pointer = self.b.gep(pointer, [INT(offset) if isinstance(offset, int) else offset])
        return pointer

    def index(self, table: Any, *offsets: Any) -> Any:
        return self.b.sext(self.b.load(self.at(table, *offsets)), INT)

    def load(self, pointer: Any) -> Any:
        return self.b.load(self.b.bitcast(pointer, _VECTOR.as_pointer()), align=8)

    def store(self, vector: Any, pointer: Any) -> None:
        self.b.store(vector, self.b.bitcast(pointer, _VECTOR.as_pointer()), align=8)

    def lane(self, vector: Any, lane: int) -> Any:
        return self.b.extract_element(vector, _LANE(lane))

    def shuffle(self, a: Any, b: Any, lanes: list[int]) -> Any:
        return self.b.shuffle_vector(a, b, ir.VectorType(_LANE, VECTOR)(lanes))

    def spread(self, number: Any) -> Any:
        first = self.b.insert_element(ZEROS, number, _LANE(0))
        return self.shuffle(first, first, [0] * VECTOR)

    def muladd(self, a: Any, b: Any, c: Any) -> Any:
        return self.b.fadd(c, self.b.fmul(a, b, flags=["contract"]), flags=["contract"])

    def add_product(self, sum: Any, a: Any, b: Any) -> None:
        self.b.store(self.muladd(a, b, self.b.load(sum)), sum)

    def variable(self, start: Any) -> Any:
        return cgutils.alloca_once_value(self.b, start)

    @contextmanager
    def loop(self, stop: Any, step: int = 1, counter: Any = None) -> Iterator[Any]:
        """Count up while a whole step fits below `stop`. A `counter` carries on from its last loop."""
        b, counter = self.b, counter or self.variable(INT(0))
        test, body, after = (b.append_basic_block() for _ in range(3))
        b.branch(test)
        b.position_at_end(test)
        i = b.load(counter)
        following = b.add(i, INT(step), flags=["nsw"])
        b.cbranch(b.icmp_signed("<=", following, stop), body, after)
        b.position_at_end(body)
        yield i
        b.store(following, counter)
        self._latch = b.branch(test)
        b.position_at_end(after)

    def each_lane(
        self, width: Any, call: Callable[..., Any], out: Any, operands: list[Any], at_once: int
    ) -> None:
        """Write out = call(*operands) on `width` lanes, and tell LLVM that the lanes are independent.

        A long formula leaves the processor waiting for each result, unless it has several vectors `at_once`.
        Lanes that do not fill a last vector go under a mask, so that the numbers after them stay as they are.
        """
        b = self.b
        counter = self.variable(INT(0))

        def up_to(stop: Any, vectors: int, masked: bool) -> None:
            group = _Note(b.module)
            with self.loop(stop, 1, counter) as lane:
                numbers = [b.load(self.at(operand, lane)) for operand in operands]
                for access in *numbers, b.store(call(*numbers), self.at(out, lane)):
                    access.set_metadata("llvm.access.group", group)
            b.store(stop, counter)
            settings = {
                "parallel_accesses": group,
                "vectorize.width": _LANE(VECTOR),
                "vectorize.predicate.enable": ir.IntType(1)(masked),
                "interleave.count": _LANE(vectors),
            }
            hints = _Note(b.module)
            notes = [b.module.add_metadata([f"llvm.loop.{name}", value]) for name, value in settings.items()]
            hints.operands = (hints, *notes)
            self._latch.set_metadata("llvm.loop", hints)

        for vectors in sorted({at_once, 1}, reverse=True):
            up_to(b.and_(width, INT(-vectors * VECTOR)), vectors, masked=False)
        up_to(width, 1, masked=True)

    def function(self, function: Callable[..., float]) -> Callable[..., Any]:
        """Compile a function of floats, and return what writes a call to it."""
        signature = types.float64(*[types.float64] * function.__code__.co_argcount)
        if function not in _compiled:
            flags = compiler.Flags()
            flags.error_model, flags.forceinline, flags.nrt = "numpy", True, False
            _compiled[function] = self.context._compile_subroutine_no_cache(
                self.b, function, signature, flags=flags
            )
        self.context.add_linking_libs([_compiled[function].library])
        described = _compiled[function].fndesc
        return lambda *args: self.context.call_internal(self.b, described, signature, args)


def written(result: Any, *arguments: Any) -> Callable[[Callable[..., Any]], Any]:
    """Make an intrinsic of these types from a function of a Writer and the arguments."""

    def decorate(write: Callable[..., Any]) -> Any:
        def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
            value = write(Writer(context, builder), *cgutils.unpack_tuple(builder, args[0]))
            return context.get_dummy_value() if value is None else value

        def typer(context: Any, *args: Any) -> Any:
            return result(types.StarArgTuple.from_types(arguments)), generate

        return intrinsic(typer)

    return decorate


def pointer_to(kind: Any) -> Any:
    """Return the function from an address and an offset to a pointer."""

    def write(w: Writer, address: Any, offset: Any) -> Any:
        return w.at(w.b.inttoptr(address, w.context.get_value_type(kind)), offset)

    return written(kind, types.int64, types.int64)(write)


floats, ints, longs = map(pointer_to, (FLOATS, INTS, LONGS))
further = written(INTS, INTS, types.int64)(Writer.at)
