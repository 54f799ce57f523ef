"""The build step, run on a copy of the source without Cython, and the layout of the source."""

import ast
import graphlib
import os
import runpy
import shutil
import subprocess
import sys
import sysconfig
import tomllib
from pathlib import Path

import numpy as np
import pytest

from urnkit._core.random_source import as_random_source
from urnkit._kernels.uniform import sample_by_fisher_yates

ROOT = Path(__file__).parents[2]
LAYERS = ["_cli", "raffle", "_tables", "_functions", "_containers", "_probability", "_kernels"]
LAYERS += ["_samplers", "_inputs", "_core"]
BUILD = "import sys, setuptools; sys.modules['Cython'] = None; setuptools.setup()"


@pytest.fixture
def checkout(tmp_path):
    ignore = shutil.ignore_patterns("*.so", "*.pyd", "*.egg-info", "__pycache__")
    shutil.copytree(ROOT / "src", tmp_path / "src", ignore=ignore)
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, tmp_path)
    return tmp_path


def run_program(checkout, program, *arguments, **settings):
    environment = os.environ | {"PYTHONPATH": str(checkout / "src")} | settings
    command = [sys.executable, "-c", program, *arguments]
    return subprocess.run(command, cwd=checkout, env=environment, capture_output=True, text=True)


def build_in_place(checkout, mode):
    return run_program(checkout, BUILD, "build_ext", "--inplace", URNKIT_BUILD=mode).returncode


@pytest.mark.slow
def test_a_pure_editable_build_removes_compiled_modules(checkout):
    stale = checkout / "src/urnkit/_samplers" / ("base" + sysconfig.get_config_var("EXT_SUFFIX"))
    stale.write_bytes(b"")
    assert build_in_place(checkout, "pure") == 0
    assert not stale.exists()
    assert run_program(checkout, "import urnkit; print(urnkit.COMPILED)").stdout == "False\n"


@pytest.mark.slow
def test_failed_compilation_warns_once_at_the_first_large_call(checkout):
    def collect_warnings(*calls):
        result = run_program(
            checkout, "import warnings; warnings.simplefilter('always')\n" + "\n".join(calls)
        )
        assert result.returncode == 0, result.stderr
        return [line for line in result.stderr.splitlines() if "C compiler" in line]

    small = "from urnkit import *; sample(52, 5, range(52)); Deck.standard().draw(5)"
    large = ["sample(70_000, 3, range(70_000))", "shuffled(70_000)", "IndexUrn([1] * 70_000)"]
    assert build_in_place(checkout, "compiled") != 0
    assert build_in_place(checkout, "auto") == 0
    assert collect_warnings(small) == []
    for call in large:
        (warning,) = collect_warnings(small, call, large[0])
        assert warning.startswith("<string>:3: UserWarning")
    assert build_in_place(checkout, "pure") == 0
    assert collect_warnings(small, large[0]) == []


@pytest.mark.skipif(os.environ.get("URNKIT_BUILD") != "checked", reason="for the checked build")
def test_checked_build_checks_bounds():
    with pytest.raises(IndexError):
        sample_by_fisher_yates(9, 9, as_random_source(1), np.empty(9, np.int64).data[:3], 0)


def test_compiled_modules_use_only_syntax_that_cython_parses():
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["ruff"]
    compiled = {path.with_suffix(".py") for path in (ROOT / "src").rglob("*.pxd")}
    inline_only = runpy.run_path(ROOT / "src/build_urnkit.py")["INLINE_ONLY"]
    compiled = {path for path in compiled if path.with_suffix(".pxd").name not in inline_only}
    patterns = [
        pattern.replace("{", "").replace("}", "") for pattern in settings["per-file-target-version"]
    ]
    assert compiled == {
        (ROOT / pattern).with_name(f"{stem}.py")
        for pattern in patterns
        for stem in Path(pattern).stem.split(",")
    }
    for path in compiled:  # Cython parses `except A, B:` as `except A as B:`
        ast.parse(path.read_bytes(), path.name, feature_version=(3, 11))


def test_build_fails_if_the_list_append_patch_does_not_apply(tmp_path):
    patch = runpy.run_path(ROOT / "src/build_urnkit.py")["patch_list_append"]
    generated, helper = tmp_path / "a.c", "__Pyx_ListComp_AppendAndDecref\n"
    generated.write_text(helper + "int result = PyList_Append(list, x);\n    Py_DECREF(x);")
    patch(generated)
    assert generated.read_text().endswith("if (!result) Py_DECREF(x);")
    generated.write_text(helper + "int outcome = PyList_Append(list, x);\n    Py_DECREF(x);")
    with pytest.raises(RuntimeError, match="no longer applies"):
        patch(generated)


@pytest.mark.slow
def test_imports_follow_the_layers_and_are_acyclic():
    source, imports = ROOT / "src", {}
    paths = {".".join(p.relative_to(source).with_suffix("").parts): p for p in source.rglob("*.py")}
    paths = {name.removesuffix(".__init__"): path for name, path in paths.items()}
    for name, path in paths.items():
        imports[name] = {
            f"{node.module}.{part.name}" if f"{node.module}.{part.name}" in paths else node.module
            for node in ast.walk(ast.parse(path.read_bytes()))
            if isinstance(node, ast.ImportFrom) and node.module in paths
            for part in node.names
        }
    graphlib.TopologicalSorter(imports).prepare()
    layer_by_module = {name: (name + ".").split(".")[1] for name in paths}
    for name, imported in imports.items():
        for other in imported:
            if layer_by_module[name] in LAYERS and layer_by_module[other] in LAYERS:
                assert LAYERS.index(layer_by_module[name]) <= LAYERS.index(
                    layer_by_module[other]
                ), (name, other)
