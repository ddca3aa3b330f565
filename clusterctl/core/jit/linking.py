"""How a kernel reaches the kernels that it calls.

Numba copies every callee into its caller, and optimises and translates it again, so a chain of
calls costs the compiler its depth times its size. Here only short callees are copied, to be
inlined. A long one is translated once, and callers link to that machine code.
"""

from typing import Any

import llvmlite.binding as llvm
from numba.core import codegen, compiler

LONG = 200  # lines of LLVM code, well beyond what it would choose to inline
WRAPPER = "_ZN7cpython"  # starts the name of the function through which Python calls a kernel


class Library(codegen.JITCodeLibrary):  # type: ignore[misc]
    """One kernel's code, and what its callers need of it."""

    bitcode: bytes  # optimised
    is_long: bool
    linked: dict[str, bytes]  # by symbol: the machine code of it, if long, and of long callees

    def add_llvm_module(self, module: Any) -> None:
        for function in module.functions:
            if function.name.startswith(WRAPPER):  # it only unpacks arguments, at great length
                function.add_function_attribute("noinline")
                function.add_function_attribute("optnone")
                self._final_module.link_in(module)
                return
        super().add_llvm_module(module)

    def _finalize_final_module(self) -> None:
        defined = [each for each in self._final_module.functions if not each.is_declaration]
        exported = [each for each in defined if each.linkage.name == "external"]
        (own,) = (each for each in exported if not each.name.startswith(WRAPPER))
        inlined = any(b"alwaysinline" in each for each in own.attributes)
        self.is_long = not inlined and str(own).count("\n") > LONG
        for function in defined:
            # The loader would bind a shared name to whichever copy came first, and copies can
            # round differently.
            if function.linkage.name == "linkonce_odr" and function.name.startswith("_ZN"):
                function.linkage = "internal"
        self.bitcode = self._final_module.as_bitcode()
        if exported == [own] and not self.is_long:
            own.linkage = "available_externally"  # only copies will run, so it is not translated
        super()._finalize_final_module()
        self.linked = {own.name: self._compiled_object} if self.is_long else {}
        for callee in self._linking_libraries:
            self.linked |= getattr(callee, "linked", {})

    def _get_module_for_linking(self) -> Any:
        return for_callers(self.bitcode, self.is_long)


def for_callers(bitcode: bytes, is_long: bool) -> Any:
    """The module to copy into a caller. That of a long kernel is empty."""
    module = llvm.parse_assembly("") if is_long else llvm.parse_bitcode(bitcode)
    for function in module.functions:
        if not function.is_declaration and function.linkage.name == "external":
            function.linkage = "linkonce_odr"
    return module


class Compiler(compiler.Compiler):  # type: ignore[misc]
    """Numba's pipeline, compiling into a `Library`."""

    def __init__(self, typing: Any, target: Any, _: Any, *rest: Any) -> None:
        library = Library(target.codegen(), "kernel")
        library.enable_object_caching()
        super().__init__(typing, target, library, *rest)
