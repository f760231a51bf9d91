"""Compiling with numba, with a cache that cannot go stale. Internal."""

import gc
import hashlib
import inspect
import os
import sys
import threading
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path
from typing import Any

import filelock
from numba import config, njit, types
from numba.core.caching import FunctionCache
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher
from numba.core.sigutils import normalize_signature
from numba.extending import intrinsic

if config.DISABLE_JIT:  # type: ignore[attr-defined]
    # Our kernels hold LLVM code, and rely on integers that wrap round.
    print("NUMBA_DISABLE_JIT is ignored: morpion_lib runs only compiled.", file=sys.stderr)
    os.environ["NUMBA_DISABLE_JIT"] = "0"
    config.reload_config()


def _imported_files(module: str, found: dict[str, str]) -> dict[str, str]:
    """Add to `found` the library's modules that this one takes code from, directly or not."""
    for value in list(vars(sys.modules[module]).values()):
        name = value.__name__ if inspect.ismodule(value) else getattr(value, "__module__", None)
        if str(name).startswith("morpion_lib.") and name not in found:
            found[str(name)] = inspect.getfile(sys.modules[str(name)])
            _imported_files(str(name), found)
    return found


@cache
def _callees_digest(module: str) -> str:
    engine = str(Path(__file__).with_name("engine.py"))  # Some modules take only its constants.
    files = {engine, *_imported_files(module, {module: __file__}).values()}
    return hashlib.sha256(b"".join(sorted(Path(file).read_bytes() for file in files))).hexdigest()


class _Cache(FunctionCache):
    """numba's disk cache. If it is damaged or the disk is full, that costs only time."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            found = super().load_overload(signature, context)
        except Exception:
            with suppress(OSError):
                self.flush()
            return None
        # Two processes that save at once can give two signatures the same file.
        wanted, _ = normalize_signature(signature)
        return found if found and found.signature.args == tuple(wanted) else None

    def save_overload(self, *arguments: Any) -> None:
        with suppress(Exception):
            super().save_overload(*arguments)


class _Kernel(CPUDispatcher):
    twin: Any = None  # What other kernels call in its place.
    _cache: Any

    @property
    def _numba_type_(self) -> Any:
        return self.twin._numba_type_ if self.twin else super()._numba_type_

    def compile(self, signature: Any) -> Any:
        # numba makes millions of objects, and each collection walks through all of torch's too.
        was_collecting = gc.isenabled()
        gc.disable()
        try:
            with global_compiler_lock, self._one_process_at_a_time():
                return self._compile_interruptibly(signature)
        finally:
            if was_collecting:
                gc.enable()

    def _one_process_at_a_time(self) -> ExitStack:
        """The others of a sweep or a cluster wait, and then find the code in the cache."""
        stack = ExitStack()
        if folder := self._cache.cache_path:
            file = Path(folder, f"{self.py_func.__module__}.{self.py_func.__name__}.lock")
            with suppress(OSError):  # That includes a wait that is too long.
                stack.enter_context(filelock.FileLock(file, timeout=60, fallback_to_soft=False))
        return stack

    def _compile_interruptibly(self, signature: Any) -> Any:
        """A Ctrl-C that comes while LLVM is at work lands in a callback, which would drop it."""
        if threading.current_thread() is not threading.main_thread():
            return super().compile(signature)
        usual, dropped = sys.unraisablehook, list[Any]()

        def keep_interrupts(unraisable: Any) -> None:
            if unraisable.exc_type is KeyboardInterrupt:
                dropped.append(unraisable)
            else:
                usual(unraisable)

        sys.unraisablehook = keep_interrupts
        try:
            return super().compile(signature)
        finally:
            sys.unraisablehook = usual
            if dropped:
                raise KeyboardInterrupt


def kernel(function: Callable[..., Any], **options: Any) -> Any:
    """Compile a function, and cache it on disk until any file that it may call has changed."""
    # numba watches the function's own file alone, but names its cache after the function.
    function.__qualname__ += f"_{_callees_digest(function.__module__)[:8]}"
    options |= {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    compiled = _cached(function, options)
    # Other kernels call a twin that has no wrapper for Python, and is not compiled again for each
    # constant that they pass. That nearly halves the time to compile.
    function.__qualname__ += "_twin"
    twin = _cached(function, options | {"no_cpython_wrapper": True})
    template = twin.get_call_template
    twin.get_call_template = lambda given, named: template([*map(types.unliteral, given)], named)
    compiled.__class__ = twin.__class__ = _Kernel
    compiled.twin = twin
    return compiled


def _cached(function: Callable[..., Any], options: dict[str, Any]) -> Any:
    compiled: Any = njit(**options)(function)
    with suppress(RuntimeError, OSError):  # There is no folder that can be written.
        compiled._cache = _Cache(function)
    return compiled


def lean(function: Callable[..., Any], **options: Any) -> Any:
    """A kernel that makes no arrays, and so need not count references to those it is passed."""
    return kernel(function, _nrt=False, **options)


def machine_code(typer: Callable[..., Any]) -> Any:
    """A numba intrinsic. Kernels call it without its first argument, which mypy cannot know."""
    return intrinsic(typer)


def inlined(function: Callable[..., Any]) -> Any:
    """A lean kernel that the compiler merges into its callers."""
    return lean(function, forceinline=True)
