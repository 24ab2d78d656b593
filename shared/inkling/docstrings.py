"""The docstrings under a class's fields, which Python does not keep.

pydantic can read them too, but does so as each class is defined, which took a fifth of a command's start.
"""

import ast
import inspect
import sys
from functools import cache
from itertools import pairwise


def of_fields(cls: type) -> dict[str, str]:
    """With those that it inherits."""
    found: dict[str, str] = {}
    for base in reversed(cls.__mro__):
        if (own := inspect.get_annotations(base)) and not base.__module__.startswith("pydantic"):
            found = {name: said for name, said in found.items() if name not in own}
            found |= _in_module(base.__module__).get(base.__name__, {})
    return found


@cache
def _in_module(name: str) -> dict[str, dict[str, str]]:
    try:
        tree = ast.parse(inspect.getsource(sys.modules[name]))
    except KeyError, OSError, TypeError:  # it has no source
        return {}
    return {node.name: _in_class(node) for node in tree.body if isinstance(node, ast.ClassDef)}


def _in_class(node: ast.ClassDef) -> dict[str, str]:
    found = {}
    for pair in pairwise(node.body):
        match pair:
            case ast.AnnAssign(target=ast.Name(id=field)), ast.Expr(value=ast.Constant(value=str(said))):
                found[field] = inspect.cleandoc(said)
    return found
