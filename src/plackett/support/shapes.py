"""Checks that what a saved file holds has the form that its reader expects.

Kernels do not check their indices, and a fault that opening lets by would surface as a traceback.
"""

from collections.abc import Mapping
from typing import Any

from numpy.typing import NDArray

NOTES = [{"code": str, "message": str, "warning": int}]


def check_values(value: Any, form: Any, name: str = "its content") -> None:
    """A form is a type, `[form]`, `{key: form}`, `{str: form}` for any keys, or `(form, None)`."""
    if isinstance(form, tuple):
        if value is not None:
            check_values(value, form[0], name)
    elif isinstance(form, list) and isinstance(value, list | tuple):
        for member in value:
            check_values(member, form[0], name)
    elif isinstance(form, dict) and isinstance(value, Mapping):
        for key in value if str in form else form:
            check_values(value[key], form.get(key, form.get(str)), key)
    elif not (isinstance(form, type) and isinstance(value, int | float if form is float else form)):
        raise ValueError(f"{name} has the wrong type")


def check_arrays(
    arrays: Mapping[str, NDArray[Any]], kind: str, **shapes: tuple[int | None, ...]
) -> None:
    """`kind` is NumPy's letter, and None is any length. An array that is absent is passed over."""
    for name in shapes.keys() & arrays.keys():
        array, shape = arrays[name], shapes[name]
        is_kind = array.dtype.kind == kind and (kind != "f" or array.itemsize == 8)
        sides = (wanted in (None, side) for wanted, side in zip(shape, array.shape, strict=True))
        if not (is_kind and array.ndim == len(shape) and all(sides)):
            raise ValueError(f"{name} does not match the items")
