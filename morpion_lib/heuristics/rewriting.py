"""The two changes that a reader's function gets before numba compiles it. Internal."""

import ast
import copy
import ctypes
import threading
import time
from types import CodeType, FunctionType
from typing import Any

from ..util import source

SECONDS = 2  # For one call. Ctrl-C cannot reach a compiled loop, so it must end by itself.
_ROUNDS = 4096  # Between looks at the clock, so that an ordinary call never looks.
_GUARD = f"""
_rounds += 1
if _rounds % {_ROUNDS} == 0 and _is_endless({{function}}, {{line}}, _rounds):
    raise RuntimeError
"""
_files: list[str] = []  # Of each function that has been rewritten.
_thread = threading.local()


@ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_int64, ctypes.c_int64, ctypes.c_int64)
def _is_endless(function: int, line: int, rounds: int) -> bool:
    began = vars(_thread).setdefault("began", {})
    if rounds == _ROUNDS:
        began[function] = time.thread_time()
    if is_endless := time.thread_time() - began[function] > SECONDS:
        _thread.loop = _files[function], line
    return is_endless


NAMES = {"_is_endless": _is_endless}  # The rewritten code needs these among its globals.


def endless_loop() -> tuple[str, int] | None:
    """The file and line of a loop that has just been stopped on this thread, if one has."""
    return vars(_thread).pop("loop", None)


def rewritten(function: FunctionType) -> CodeType:
    if (node := source.definition(function)) is None:
        return function.__code__
    file = function.__code__.co_filename
    changed = _Rewriter(file).visit(copy.deepcopy(node))
    if isinstance(changed, ast.Lambda):
        changed = ast.copy_location(ast.Expr(changed), changed)
    module = compile(ast.Module([changed], []), file, "exec")
    return [each for each in module.co_consts if isinstance(each, CodeType)][-1]


class _Rewriter(ast.NodeTransformer):
    def __init__(self, file: str) -> None:
        _files.append(file)
        self._number = len(_files) - 1

    def visit_GeneratorExp(self, node: ast.GeneratorExp) -> ast.AST:
        """numba compiles `sum([... for ...])`, but not `sum(... for ...)`, which people write."""
        self.generic_visit(node)
        return ast.copy_location(ast.ListComp(node.elt, node.generators), node)

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        return self._beginning_with("_rounds = 0", node)

    def visit_While(self, node: Any) -> ast.AST:
        return self._beginning_with(_GUARD.format(function=self._number, line=node.lineno), node)

    visit_For = visit_While

    def _beginning_with(self, code: str, node: Any) -> ast.AST:
        self.generic_visit(node)
        added = ast.parse(code)
        for each in ast.walk(added):
            ast.copy_location(each, node)
        node.body = added.body + node.body
        return node
