"""Derived series. A formula is parsed and interpreted here, never run as code."""

import ast
import operator
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pandas as pd

import macrogrid as mg

MAX_LENGTH = 1000
_OPERATORS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: operator.pow,
}
_FUNCTIONS = {"log": np.log, "exp": np.exp, "sqrt": np.sqrt, "abs": np.abs}
_GRAMMAR = "A formula has series, numbers, + - * / **, log, exp, sqrt, abs, lag(x, k), diff(x, k)."


class UnknownSeriesError(mg.MacrogridError):
    """A setting names a series that the panel lacks."""


def series_named(name: str, names: Iterable[str]) -> str:
    try:
        return mg.meant("series", name, names)
    except mg.MacrogridError as error:
        raise UnknownSeriesError(str(error)) from None


def derived(formula: str, levels: pd.DataFrame) -> mg.Array:
    """The formula's value in each period, missing where it is undefined."""
    if len(formula) > MAX_LENGTH:
        raise mg.MacrogridError(f"A formula has at most {MAX_LENGTH:,} characters.")
    try:
        with np.errstate(all="ignore"):
            values = _value(ast.parse(formula.strip(), mode="eval").body, levels)
    except (SyntaxError, ValueError, RecursionError, MemoryError, OverflowError) as error:
        reason = error.msg if isinstance(error, SyntaxError) else error
        raise mg.MacrogridError(
            f"Cannot read the formula {formula!r}: {reason}. {_GRAMMAR} Put odd names in quotes."
        ) from None
    return np.where(np.isfinite(values), values, np.nan)


def _value(node: ast.expr, levels: pd.DataFrame) -> mg.Array:
    match node:
        case ast.Constant(int(number) | float(number)):
            return np.full(len(levels), float(number))
        case ast.Constant(str(name)):
            return levels[series_named(name, levels)].to_numpy()
        case ast.Name() | ast.Attribute():
            return levels[series_named(ast.unparse(node), levels)].to_numpy()
        case ast.UnaryOp(ast.USub() | ast.UAdd() as sign, operand):
            return _value(operand, levels) * (-1 if isinstance(sign, ast.USub) else 1)
        case ast.BinOp(left, sign, right) if type(sign) in _OPERATORS:
            return _OPERATORS[type(sign)](_value(left, levels), _value(right, levels))
        case ast.Call(ast.Name(name), [argument], []) if name in _FUNCTIONS:
            return _FUNCTIONS[name](_value(argument, levels))
        case ast.Call(ast.Name("lag" | "diff" as name), [argument, *rest], []):
            values = _value(argument, levels)
            earlier = pd.Series(values).shift(min(_lag(rest), len(values))).to_numpy()
            return earlier if name == "lag" else values - earlier
    raise ValueError(f"{ast.unparse(node)} is not allowed")


def _lag(arguments: list[ast.expr]) -> int:
    match arguments:
        case []:
            return 1
        case [ast.Constant(int(periods))]:
            return periods
    raise ValueError("a lag is a whole number of periods back, never ahead")
