"""Sphinx configuration. Build the site with .ci/docs."""

import dataclasses
import inspect
import re
from functools import cached_property

from numpydoc.docscrape import NumpyDocString
from numpydoc.xref import DEFAULT_LINKS

import urnkit
import urnkit.raffle

project = "urnkit"
version = release = urnkit.__version__

extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.autosummary", "numpydoc"]
templates_path = ["_templates"]
exclude_patterns = ["_templates"]
myst_heading_anchors = 3  # the same anchors as on GitHub
default_role = "py:obj"  # link a public name in single backticks
smartquotes = False  # it would turn the `--` of an option into a dash
highlight_options = {"pycon": {"stripnl": True}}  # hide the blank line that ends a doctest

autodoc_typehints = "none"  # the docstrings give the types
numpydoc_show_class_members = False  # the class template lists them
numpydoc_xref_param_type = True
numpydoc_xref_ignore = "all"  # link only the aliases
numpydoc_xref_aliases = {
    name: f"{module.__name__}.{name}"
    for module in (urnkit, urnkit.raffle)
    for name in module.__all__
    if name[0].isupper()
}
# numpydoc's own aliases need intersphinx, which would make the build use the network.
numpydoc_xref_aliases |= {name: name for name in DEFAULT_LINKS}
toc_object_entries_show_parents = "hide"

html_theme = "pydata_sphinx_theme"
html_title = f"urnkit {version}"
html_static_path = ["_static"]
html_css_files = ["custom.css"]
html_copy_source = html_show_copyright = False
html_sidebars = {"index": [], "changelog": []}
html_theme_options = {"navbar_align": "left", "show_toc_level": 2}


def should_skip_member(app, object_type, name, member, skip, options):
    """Keep urnkit's documented methods and properties. Class docstrings describe the fields."""
    is_property = isinstance(member, property | cached_property)
    definition = getattr(member, "__objclass__", member)  # the class of a compiled property
    is_ours = (getattr(definition, "__module__", None) or "").startswith("urnkit")
    is_field = inspect.ismemberdescriptor(member)
    return name.startswith("_") or is_field or not (is_property or is_ours) or not member.__doc__


def hide_internal_signature(app, object_type, name, value, options, signature, return_annotation):
    """Hide the constructor of a class that users receive, and do not construct."""
    is_record = dataclasses.is_dataclass(value) and not list_parameter_names(value)
    return ("", None) if is_record else None


def unlink_parameter_names(app, object_type, name, value, options, lines):
    """Format a parameter as a literal, so that `items` does not link to the method `Urn.items`."""
    for parameter_name in list_parameter_names(value):
        pattern = rf"(?<![`:])`{re.escape(parameter_name)}`(?!`)"
        lines[:] = [re.sub(pattern, r"`\g<0>`", line) for line in lines]


def list_parameter_names(value):
    parameters = NumpyDocString(inspect.getdoc(value) or "")["Parameters"]
    return [name for parameter in parameters for name in parameter.name.split(", ")]


def setup(app):
    app.connect("autodoc-skip-member", should_skip_member)
    app.connect("autodoc-process-signature", hide_internal_signature)
    app.connect("autodoc-process-docstring", unlink_parameter_names)
