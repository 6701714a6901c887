"""Numba's way from Python to LLVM, less what functions of numbers and arrays do not need."""

import copy
import functools
from types import CodeType
from typing import Any

from numba.core import typed_passes, untyped_passes
from numba.core.compiler import Compiler
from numba.core.targetconfig import ConfigStack
from numba.core.types import Type

# Left out are the passes for `with`, inner functions, array expressions and parallel loops, and the
# one that deletes each variable after its last use, which matters only if references are counted.
_PASSES = (
    untyped_passes.TranslateByteCode,
    untyped_passes.FixupArgs,
    untyped_passes.IRProcessing,
    untyped_passes.DeadBranchPrune,
    untyped_passes.GenericRewrites,
    untyped_passes.ReconstructSSA,
    typed_passes.NopythonTypeInference,
    typed_passes.PreLowerStripPhis,
    typed_passes.InlineOverloads,
    typed_passes.NativeLowering,
    typed_passes.NoPythonBackend,
)
_SIZES: dict[str, int] = {}


class ShortPipeline(Compiler):
    def _compile_core(self) -> Any:
        state = self.state
        code = self.state.func_id.code
        if "literal_unroll" in code.co_names or CodeType in map(type, code.co_consts):
            return super()._compile_core()
        state.typingctx = _remembering(state.typingctx)
        state.targetctx.get_abi_sizeof = functools.partial(_size, state.targetctx.target_data)
        with ConfigStack().enter(state.flags.copy()):
            for each in _PASSES:
                step = each()
                step.analysis = {each: None}
                step.run_pass(state)
        return state.cr


@functools.cache
def _remembering(typing_context: Any) -> Any:
    """Numba tries dozens of candidates for every `+`, and meets each one several times."""
    own = copy.copy(typing_context)
    found: dict[Any, Any] = {}

    def resolve(function: Any, args: Any, kws: Any) -> Any:
        if kws or not all(isinstance(each, Type) for each in args):  # a constant index is not
            return typing_context.resolve_function_type(function, args, kws)
        key = function, *args
        if found.get(key) is None:
            found[key] = typing_context.resolve_function_type(function, args, kws)
        return found[key]

    own.resolve_function_type = resolve
    return own


def _size(target_data: Any, llvm_type: Any) -> int:
    """In bytes. To find it, llvmlite builds and parses a module."""
    if (key := str(llvm_type)) not in _SIZES:
        _SIZES[key] = llvm_type.get_abi_size(target_data)
    return _SIZES[key]
