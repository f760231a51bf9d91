"""The two changes that a reader's function gets before numba compiles it. Internal."""

import ast
import copy
import ctypes
import threading
from types import CodeType, FunctionType
from typing import Any

from ..util import source

ROUNDS = 1_000_000  # Of all loops in one call. Ctrl-C cannot reach a compiled loop, so it must end.
_GUARD = f"""
_rounds += 1
if _rounds > {ROUNDS}:
    _report_endless({{number}})
    raise RuntimeError
"""
_loops: list[tuple[str, int]] = []  # The file and the line of each.
_reports = threading.local()


@ctypes.CFUNCTYPE(None, ctypes.c_int64)
def _report_endless(number: int) -> None:
    _reports.loop = _loops[number]


NAMES = {"_report_endless": _report_endless}  # The rewritten code needs these among its globals.


def endless_loop() -> tuple[str, int] | None:
    """The file and line of a loop that has just been stopped on this thread, if one has."""
    return vars(_reports).pop("loop", None)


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
        self._file = file

    def visit_GeneratorExp(self, node: ast.GeneratorExp) -> ast.AST:
        """numba compiles `sum([... for ...])`, but not `sum(... for ...)`, which people write."""
        self.generic_visit(node)
        return ast.copy_location(ast.ListComp(node.elt, node.generators), node)

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        return self._beginning_with("_rounds = 0", node)

    def visit_While(self, node: Any) -> ast.AST:
        _loops.append((self._file, node.lineno))
        return self._beginning_with(_GUARD.format(number=len(_loops) - 1), node)

    visit_For = visit_While

    def _beginning_with(self, code: str, node: Any) -> ast.AST:
        self.generic_visit(node)
        added = ast.parse(code)
        for each in ast.walk(added):
            ast.copy_location(each, node)
        node.body = added.body + node.body
        return node
