"""Validate the docstring of every public name, and run its examples.

The checks read the runtime objects, so they cover what `help()` shows in every build.
"""

import dataclasses
import doctest
import inspect
import pkgutil
import shutil
from pathlib import Path

import pytest
from numpydoc.docscrape import NumpyDocString, get_doc_object
from numpydoc.validate import Validator, validate

import urnkit
import urnkit.raffle

ROOT = Path(__file__).parents[2]
# An extended summary and See Also are optional. Examples are checked below, for calls only.
IGNORED_CODES = {"ES01", "SA01", "EX01"}


class RuntimeValidator(Validator):
    """Apply numpydoc's function checks to compiled functions too, which have no source."""

    def __init__(self, obj_name):
        super().__init__(get_doc_object(pkgutil.resolve_name(obj_name)))

    source_file_name = source_file_def_line = None

    @property
    def is_function_or_method(self):
        return inspect.isroutine(self.obj) and callable(self.obj)

    @property
    def signature_parameters(self):
        if is_protocol(self.obj) or is_record(self.obj) or not has_call_signature(self.obj):
            return ()
        inspect.signature(self.obj)  # numpydoc would treat a missing signature as an empty one
        return super().signature_parameters

    @property
    def method_returns_something(self):
        return not self.yields and self.obj.__annotations__["return"] not in (None, "None")


def is_protocol(value):
    return getattr(value, "_is_protocol", False)


def is_record(value):
    """Return whether `value` is a dataclass that users receive, and do not construct."""
    return dataclasses.is_dataclass(value) and not get_doc_object(value)["Parameters"]


def is_exception(value):
    return inspect.isclass(value) and issubclass(value, Exception)


def has_call_signature(value):
    """Return whether `value` is callable, and not an exception with the built-in constructor."""
    return callable(value) and (not is_exception(value) or inspect.isfunction(value.__init__))


def list_members(cls):
    """List the public methods and properties that urnkit defines on `cls` or its bases."""
    fields = getattr(cls, "__dataclass_fields__", ())  # the class docstring describes these
    members = {
        name: getattr(cls, name)
        for base in cls.__mro__
        if base.__module__.startswith("urnkit")
        for name in vars(base)
        if not name.startswith("_") and name not in fields
    }
    return [
        name
        for name, member in sorted(members.items())
        if callable(member) or hasattr(member, "__get__")
    ]


def list_public_names():
    for module in (urnkit, urnkit.raffle):
        for name in module.__all__:
            value = getattr(module, name)
            if callable(value):
                yield f"{module.__name__}.{name}"
            # A protocol's methods are stubs, which the classes that implement it document.
            if inspect.isclass(value) and not is_protocol(value):
                yield from (f"{module.__name__}.{name}.{member}" for member in list_members(value))


def list_required_sections(value):
    if not callable(value) or is_exception(value):
        return []
    if is_protocol(value) or dataclasses.is_dataclass(value):
        return ["Examples"]
    return ["Notes", "Examples"]


PUBLIC_NAMES = list(list_public_names())


def test_public_names_include_inherited_and_compiled_members():
    expected = {"sample", "Urn", "Urn.draw", "Urn.total", "Deck.standard", "raffle.Raffle.draw"}
    assert {f"urnkit.{name}" for name in expected} <= {*PUBLIC_NAMES}


@pytest.mark.parametrize("name", PUBLIC_NAMES)
def test_docstring_is_valid(name):
    errors = validate(name, RuntimeValidator)["errors"]
    assert [error for error in errors if error[0] not in IGNORED_CODES] == []
    value = pkgutil.resolve_name(name)
    sections = get_doc_object(value)
    assert [title for title in list_required_sections(value) if not sections[title]] == []
    assert not sections["Examples"] or ">>>" in "".join(sections["Examples"])


@pytest.mark.parametrize(
    "name", [name for name in PUBLIC_NAMES if is_record(pkgutil.resolve_name(name))]
)
def test_record_documents_its_fields(name):
    record = pkgutil.resolve_name(name)
    attributes = NumpyDocString(record.__doc__)["Attributes"]
    documented = {field for attribute in attributes for field in attribute.name.split(", ")}
    assert documented == {field.name for field in dataclasses.fields(record) if field.repr}


@pytest.mark.parametrize("name", ["urnkit", "urnkit.raffle", *PUBLIC_NAMES])
def test_docstring_examples_pass(name, tmp_path, monkeypatch):
    docstring = pkgutil.resolve_name(name).__doc__
    assert docstring
    shutil.copytree(ROOT / "docs" / "examples", tmp_path / "docs" / "examples")
    monkeypatch.chdir(tmp_path)
    examples = doctest.DocTestParser().get_doctest(docstring, {}, name, name, 0)
    assert doctest.DocTestRunner().run(examples).failed == 0
