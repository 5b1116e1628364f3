"""Writing loops for LLVM from Python, and the decorators and pointers that every kernel uses.

Numba's own loops only vectorise when they are long, and ours are a few vectors long. So the innermost
ones are intrinsics: Python that runs while Numba compiles, and writes the loop itself. In such a function,
an `ir.Value` stands for a number or pointer that will exist only when the machine code runs.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Protocol, TypeVar

from llvmlite import ir
from numba import types
from numba.core import cgutils, compiler
from numba.core.base import BaseContext
from numba.core.typing import Context, Signature
from numba.extending import intrinsic, register_jitable

from autograd.compiler.machine import VECTOR

F = TypeVar("F", bound=Callable[..., Any])
Number = TypeVar("Number", int, float)

INT = ir.IntType(64)
_LANE = ir.IntType(32)
_VECTOR = ir.VectorType(ir.DoubleType(), VECTOR)
ZEROS = _VECTOR(0.0)
FLOATS, INTS, LONGS = (types.CPointer(kind) for kind in (types.float64, types.int32, types.int64))

_compiled: dict[Callable[..., float], compiler.CompileResult] = {}


class Pointer(Protocol[Number]):
    """A C pointer, as a kernel sees it. It has no length, and nothing checks an index."""

    def __getitem__(self, index: int) -> Number: ...

    def __setitem__(self, index: int, number: Number) -> None: ...


def kernel(function: F, **options: bool | set[str]) -> F:
    """Mark a plain function for Numba to compile when a kernel calls it."""
    register_jitable(error_model="numpy", _nrt=False, no_cfunc_wrapper=True, **options)(function)
    return function


def exact(function: F) -> F:
    """Mark one to be inlined. No multiply and add are fused, so it rounds exactly as it does eagerly."""
    return kernel(function, forceinline=True)


class _DistinctMetadata(ir.MDValue):  # type: ignore[misc]
    """Metadata that stays distinct from its equals, as LLVM wants for a loop and for its accesses."""

    __eq__ = object.__eq__
    __hash__ = object.__hash__

    def __init__(self, module: ir.Module) -> None:
        super().__init__(module, [], name=str(len(module.metadata)))

    def descr(self, text: list[str]) -> None:
        text.append("distinct ")
        super().descr(text)


class Writer:
    """LLVM's builder, in the words that our loops need."""

    def __init__(self, context: BaseContext, builder: ir.IRBuilder) -> None:
        self.context = context
        self.builder = builder

    def at(self, pointer: ir.Value, *offsets: ir.Value | int) -> ir.Value:
        """Write pointer + the sum of the offsets."""
        for offset in offsets:
            pointer = self.builder.gep(pointer, [INT(offset) if isinstance(offset, int) else offset])
        return pointer

    def index(self, table: ir.Value, *offsets: ir.Value | int) -> ir.Value:
        """Read an entry of a table of 32-bit addresses."""
        return self.builder.sext(self.builder.load(self.at(table, *offsets)), INT)

    def load(self, pointer: ir.Value) -> ir.Value:
        """Read a whole vector. The builder's own `load` reads one number."""
        return self.builder.load(self.builder.bitcast(pointer, _VECTOR.as_pointer()), align=8)

    def store(self, vector: ir.Value, pointer: ir.Value) -> None:
        self.builder.store(vector, self.builder.bitcast(pointer, _VECTOR.as_pointer()), align=8)

    def lane(self, vector: ir.Value, lane: int) -> ir.Value:
        return self.builder.extract_element(vector, _LANE(lane))

    def shuffle(self, a: ir.Value, b: ir.Value, lanes: list[int]) -> ir.Value:
        """Make a vector of these lanes, where a's are numbered first and then b's."""
        return self.builder.shuffle_vector(a, b, ir.VectorType(_LANE, VECTOR)(lanes))

    def spread(self, number: ir.Value) -> ir.Value:
        """Make a vector with this number in every lane."""
        first = self.builder.insert_element(ZEROS, number, _LANE(0))
        return self.shuffle(first, first, [0] * VECTOR)

    def muladd(self, a: ir.Value, b: ir.Value, c: ir.Value) -> ir.Value:
        """Write a·b + c, which the processor may round just once."""
        return self.builder.fadd(c, self.builder.fmul(a, b, flags=["contract"]), flags=["contract"])

    def add_product(self, sum: ir.Value, a: ir.Value, b: ir.Value) -> None:
        """Write sum += a·b, where `sum` is a `variable`."""
        self.builder.store(self.muladd(a, b, self.builder.load(sum)), sum)

    def variable(self, start: ir.Value) -> ir.Value:
        """Make a local variable, and return its pointer."""
        return cgutils.alloca_once_value(self.builder, start)

    @contextmanager
    def loop(self, stop: ir.Value, step: int = 1, counter: ir.Value | None = None) -> Iterator[ir.Value]:
        """Count up while a whole step fits below `stop`. A `counter` carries on from its last loop."""
        builder = self.builder
        counter = counter or self.variable(INT(0))
        test, body, after = (builder.append_basic_block() for _ in range(3))
        builder.branch(test)
        builder.position_at_end(test)
        i = builder.load(counter)
        following = builder.add(i, INT(step), flags=["nsw"])
        builder.cbranch(builder.icmp_signed("<=", following, stop), body, after)
        builder.position_at_end(body)
        yield i
        builder.store(following, counter)
        self._jump_back = builder.branch(test)  # LLVM looks for a loop's hints on this instruction.
        builder.position_at_end(after)

    def each_lane(
        self,
        width: ir.Value,
        call: Callable[..., ir.Value],
        out: ir.Value,
        operands: list[ir.Value],
        at_once: int,
    ) -> None:
        """Write out = call(*operands) on `width` lanes, and tell LLVM that the lanes are independent.

        A long formula leaves the processor waiting for each result, unless it has several vectors `at_once`.
        Lanes that do not fill a last vector go under a mask, so that the numbers after them stay as they are.
        """
        builder = self.builder
        counter = self.variable(INT(0))

        def up_to(stop: ir.Value, vectors: int, masked: bool) -> None:
            group = _DistinctMetadata(builder.module)
            with self.loop(stop, 1, counter) as lane:
                numbers = [builder.load(self.at(operand, lane)) for operand in operands]
                store = builder.store(call(*numbers), self.at(out, lane))
                for access in *numbers, store:
                    access.set_metadata("llvm.access.group", group)
            builder.store(stop, counter)
            settings = {
                "parallel_accesses": group,
                "vectorize.width": _LANE(VECTOR),
                "vectorize.predicate.enable": ir.IntType(1)(masked),
                "interleave.count": _LANE(vectors),
            }
            hints = _DistinctMetadata(builder.module)
            notes = [
                builder.module.add_metadata([f"llvm.loop.{name}", value]) for name, value in settings.items()
            ]
            hints.operands = (hints, *notes)
            self._jump_back.set_metadata("llvm.loop", hints)

        for vectors in sorted({at_once, 1}, reverse=True):
            rounded_down = builder.and_(width, INT(-vectors * VECTOR))
            up_to(rounded_down, vectors, masked=False)
        up_to(width, 1, masked=True)

    def function(self, function: Callable[..., float]) -> Callable[..., ir.Value]:
        """Compile a function of floats, and return what writes a call to it."""
        signature = types.float64(*[types.float64] * function.__code__.co_argcount)
        if function not in _compiled:
            flags = compiler.Flags()
            flags.error_model = "numpy"
            flags.forceinline = True
            flags.nrt = False
            _compiled[function] = self.context._compile_subroutine_no_cache(
                self.builder, function, signature, flags=flags
            )
        self.context.add_linking_libs([_compiled[function].library])
        described = _compiled[function].fndesc
        return lambda *args: self.context.call_internal(self.builder, described, signature, args)


def llvm_intrinsic(
    result: types.Type, *arguments: types.Type
) -> Callable[[Callable[..., ir.Value]], Callable[..., Any]]:
    """Make an intrinsic of these types from a function of a Writer and the arguments."""

    def decorate(write: Callable[..., ir.Value]) -> Callable[..., Any]:
        def generate(
            context: BaseContext, builder: ir.IRBuilder, _: Signature, args: list[ir.Value]
        ) -> ir.Value:
            value = write(Writer(context, builder), *cgutils.unpack_tuple(builder, args[0]))
            return context.get_dummy_value() if value is None else value

        def typer(context: Context, *args: types.Type) -> tuple[Signature, Callable[..., ir.Value]]:
            return result(types.StarArgTuple.from_types(arguments)), generate

        function: Callable[..., Any] = intrinsic(typer)
        return function

    return decorate


def pointer_to(kind: types.Type) -> Callable[[int, int], Any]:
    """Return the function from an address and an offset to a pointer."""

    def write(w: Writer, address: ir.Value, offset: ir.Value) -> ir.Value:
        return w.at(w.builder.inttoptr(address, w.context.get_value_type(kind)), offset)

    return llvm_intrinsic(kind, types.int64, types.int64)(write)


floats: Callable[[int, int], Pointer[float]] = pointer_to(FLOATS)
ints: Callable[[int, int], Pointer[int]] = pointer_to(INTS)  # of 32 bits
longs: Callable[[int, int], Pointer[int]] = pointer_to(LONGS)  # of 64 bits
#: Returns a pointer that is so many ints further on.
further: Callable[[Pointer[int], int], Pointer[int]] = llvm_intrinsic(INTS, INTS, types.int64)(Writer.at)
