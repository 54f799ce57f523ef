"""Every name that a .pxd file declares exists in the .py file beside it.

Cython ignores a declaration that matches no name. A variable that is renamed in only one of the
two files would silently become a Python object, which is correct but much slower.
"""

import ast
import re
import runpy
from pathlib import Path

import pytest

SOURCE_DIRECTORY = Path(__file__).parents[2] / "src"
INLINE_ONLY = runpy.run_path(SOURCE_DIRECTORY / "build_urnkit.py")["INLINE_ONLY"]
PXD_PATHS = sorted(path for path in SOURCE_DIRECTORY.rglob("*.pxd") if path.name not in INLINE_ONLY)

CLASS_PATTERN = re.compile(r"cdef class (\w+)")
FUNCTION_PATTERN = re.compile(r"\s*cp?def (?:.*?[ *])?(?!inline\b)(\w+)\((.*)\)")
VARIABLES_PATTERN = re.compile(r"\s*cdef .*?(\w+(?:, \w+)*)$")


def split_statements(pxd_text):
    """Return the statements, one to a line, without comments and array dimensions."""
    text = re.sub(r" *#.*|\[[^\]]*\]", "", pxd_text)
    text = re.sub(r"([(,])\n\s*", r"\1 ", text)
    return [line for line in text.splitlines() if line.strip()]


def collect_names(node):
    """Return the variable, parameter and imported names that occur under an AST node."""
    names = set()
    for child in ast.walk(node):
        if isinstance(child, ast.Name):
            names.add(child.id)
        elif isinstance(child, ast.arg):
            names.add(child.arg)
        elif isinstance(child, ast.alias):
            names.add(child.asname or child.name)
    return names


def find_definition(scope, name):
    """Return the last definition, since typing overloads precede the implementation."""
    return next(node for node in reversed(scope.body) if getattr(node, "name", None) == name)


def find_unmatched_declarations(pxd_text, python_text):
    module = ast.parse(python_text)
    scope, local_names, unmatched = module, set(), []
    for statement in split_statements(pxd_text):
        if not statement.startswith(" "):
            scope = module
        if "@cython.locals" in statement:
            local_names = set(re.findall(r"(\w+)=", statement))
        elif match := CLASS_PATTERN.match(statement):
            scope = find_definition(module, match[1])
        elif match := FUNCTION_PATTERN.match(statement):
            declared = local_names | set(
                re.findall(r"(\w+)(?:=\*)?(?:,|$)", re.sub(r"\(.*?\)", "", match[2]))
            )
            missing = declared - collect_names(find_definition(scope, match[1]))
            unmatched += [f"{match[1]}.{name}" for name in sorted(missing)]
            local_names = set()
        elif match := VARIABLES_PATTERN.match(statement):
            used = collect_names(module) | {"__weakref__"}
            if scope is not module:
                used |= {node.attr for node in ast.walk(module) if isinstance(node, ast.Attribute)}
            unmatched += [name for name in match[1].split(", ") if name not in used]
    return unmatched


@pytest.mark.slow
@pytest.mark.parametrize("path", PXD_PATHS, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_every_declared_name_exists(path):
    python_text = path.with_suffix(".py").read_text("utf-8")
    assert find_unmatched_declarations(path.read_text("utf-8"), python_text) == []


def test_each_type_of_unmatched_declaration_is_reported():
    pxd_text = (
        "cdef double LIMIT, OLD_LIMIT\n"
        "cdef class Tree:\n"
        "    cdef double[::1] sums, old_sums\n"
        "    @cython.locals(\n"
        "        node=Py_ssize_t, old_node=Py_ssize_t,\n"
        "    )\n"
        "    cdef (int, double) find(self, double[::1] old_targets, int count=*) except -1\n"
    )
    python_text = (
        "LIMIT = 1\nclass Tree:\n    def find(self, targets, count=1):\n        node = self.sums\n"
    )
    expected = ["OLD_LIMIT", "old_sums", "find.old_node", "find.old_targets"]
    assert find_unmatched_declarations(pxd_text, python_text) == expected
