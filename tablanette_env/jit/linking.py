"""Compiles each function once, to LLVM bitcode, and links each kernel as one program.

Numba optimises a function's callees again for each of their callers, and makes machine code of
them all, which takes time in the square of the depth of the calls. Here a function is compiled
alone, and cached. A kernel then gets private copies of all that it reaches, and LLVM is free to
inline them and to drop their unused arguments.
"""

import dataclasses
import inspect
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

from llvmlite import binding as llvm
from numba import types
from numba.core import compiler, imputils, typing
from numba.core.codegen import JITCodeLibrary
from numba.core.registry import cpu_target
from numba.core.typing.templates import AbstractTemplate, infer_global

from .cache import CacheFiles
from .pipeline import ShortPipeline

_ADDRESS = b"numba.dynamic.globals"  # names a pointer to a large constant, valid in one process


@dataclasses.dataclass(frozen=True)
class _Bitcode:
    """One function, whose calls stay open. Numba links it as it does one of its own libraries."""

    code: bytes
    _reload_init = ()

    def _ensure_finalized(self) -> None:
        pass

    def _get_module_for_linking(self) -> Any:
        return llvm.parse_bitcode(self.code)


class _Library(JITCodeLibrary):
    def _optimize_functions(self, module: Any) -> None:
        """Not yet: Numba would build a pipeline of passes for every declaration."""
        module.data_layout = self._codegen._data_layout


class _Part(_Library):
    def bitcode(self, own: str, symbol: str) -> list[bytes]:
        """Its function, renamed from `own` to `symbol`, and all that this reaches."""
        module = self._final_module
        libraries = dict.fromkeys(self._linking_libraries)
        for library in libraries:
            if not isinstance(library, _Bitcode):
                module.link_in(library._get_module_for_linking(), preserve=True)
        _hide(module)
        function = module.get_function(own)
        function.name = symbol
        function.linkage = llvm.Linkage.weak_odr
        passes = llvm.create_new_function_pass_manager()  # so that no kernel repeats these
        passes.add_sroa_pass()
        passes.add_instruction_combine_pass()
        passes.add_simplify_cfg_pass()
        passes.run(function, self._codegen._pass_builder())
        return [module.as_bitcode(), *(b.code for b in libraries if isinstance(b, _Bitcode))]


class _Whole(_Library):
    def _optimize_final_module(self) -> None:
        module = self._final_module
        text = str(self._final_module)
        for function in _hide(module):
            # LLVM would inline it too, but only after optimising it at every level of the calls.
            if text.count(function.name) == 2:  # its definition, and one call
                function.add_function_attribute("alwaysinline")
        passes, builder = self._codegen._module_pass_manager()
        passes.run(module, builder)


def _hide(module: Any) -> list[Any]:
    """Make private the functions that were linked in, and return them."""
    linked = llvm.Linkage.linkonce_odr, llvm.Linkage.weak_odr
    functions = [function for function in module.functions if function.linkage in linked]
    for function in functions:
        function.linkage = llvm.Linkage.internal
    return functions


class PartCompiler(ShortPipeline):
    library: type[_Library] = _Part

    def compile_extra(self, func: Any) -> Any:
        self.state.library = self.library(self.state.targetctx.codegen(), func.__qualname__)
        self.state.library.enable_object_caching()
        return super().compile_extra(func)


class WholeCompiler(PartCompiler):
    library = _Whole


def register_part(
    function: Callable[..., Any],
    options: dict[str, Any],
    choose: Callable[[Any], Callable[..., Any]] | None = None,
) -> None:
    """Teach Numba to call `function`, which is compiled with these options of `njit`.

    `choose` gives the code to compile in its place, from the type of the first argument.
    """
    own_files = CacheFiles(inspect.unwrap(function))
    calls = {}

    class Template(AbstractTemplate):
        key = function

        def generic(self, args: Any, kws: Any) -> Any:
            parameters = inspect.signature(function)
            args = typing.fold_arguments(parameters, args, kws, *_FOLDS)
            if args not in calls:
                code = choose(args[0]) if choose else function
                files = CacheFiles(code) if choose else own_files
                with files.claim(name := files.name(args)):
                    result, codes = files.read(name) or _compile(code, options, args, files)
                names = {"mangled_name": name, "args": tuple(parameters.parameters)}
                callee = SimpleNamespace(
                    **names, argtypes=args, restype=result, noalias=False, inline=False
                )
                calls[args] = result, imputils.user_function(callee, map(_Bitcode, codes))
                imputils.lower_builtin(calls[args][1], *args)(calls[args][1])
            return typing.signature(calls[args][0], *args).replace(pysig=parameters)

        def get_impl_key(self, sig: Any) -> Any:
            return calls[sig.args][1]

    infer_global(function, types.Function(Template))


# The types of an argument that is given, of one that is left to its default, and of `*args`
_FOLDS = (
    lambda _index, _parameter, given: given,
    lambda _index, _parameter, default: types.Omitted(default),
    lambda _index, _parameter, given: types.StarArgTuple(given),
)


def _compile(
    function: Callable[..., Any], options: dict[str, Any], args: Any, files: CacheFiles
) -> tuple[Any, list[bytes]]:
    """The type that it returns, and its bitcode with that of its callees."""
    flags = compiler.Flags()
    name = files.name(args)
    cpu_target.options.parse_as_flags(flags, options | {"nopython": True})
    flags.no_compile = flags.no_cpython_wrapper = True
    contexts = cpu_target.typing_context, cpu_target.target_context
    result = PartCompiler(*contexts, None, args, None, flags, {}).compile_extra(function)
    codes = result.library.bitcode(result.fndesc.mangled_name, name)
    if not any(_ADDRESS in code for code in codes):
        files.write(name, (result.signature.return_type, codes))
    return result.signature.return_type, codes
