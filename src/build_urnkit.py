"""The build step: compile every module that has a .pxd file, or none of them.

Compiled modules call each other in C, so a partial build could not be imported.
URNKIT_BUILD chooses the build; docs/development.md lists its values.
"""

import gc
import multiprocessing
import os
import sys
from pathlib import Path
from typing import Any

from setuptools import Extension
from setuptools.command.build_ext import build_ext

MODES = ("auto", "compiled", "checked", "pure")
SHARED_MODULE = "urnkit._cython"  # one copy of Cython's support code for all modules
FAILURE_MARKER = "urnkit/_core/not_compiled.txt"  # _core/signal_hook.py looks for it
INLINE_ONLY = ("bitgen.pxd", "target_clones.pxd")

# Fused multiply-adds would round differently from Python, and so change seeded draws.
GCC_FLAGS = ["-O3", "-g0", "-ffp-contract=off", "-fno-strict-aliasing", "-fno-trapping-math"]
GCC_FLAGS += ["-fno-plt"]  # C API calls are a large fraction of a single draw
# Cython marks module initialization with this macro. That code is large and runs once, so it is
# not worth optimizing. GCC ignores `optnone`, and Clang ignores `optimize`.
GCC_FLAGS += ['-DCYTHON_SMALL_CODE=__attribute__((cold, optimize("Og"), optnone))']
GCC_FLAGS += ["-Wno-attributes", "-Wno-all"]  # the analyses of -Wall are slow on generated code
GCC_FLAGS += ["-Werror=implicit-function-declaration"]  # or it would fail only on import
MSVC_FLAGS = ["/fp:precise"]


def get_directives(checked: bool) -> dict[str, object]:
    return {
        "language_level": 3,
        "annotation_typing": False,
        "auto_pickle": False,
        "freethreading_compatible": True,
        "wraparound": False,
        "boundscheck": checked,
        "initializedcheck": checked,
        "nonecheck": checked,
    }


def configure_cython() -> None:
    from Cython.Compiler import Options

    Options.buffer_max_dims = 2  # views are passed by value, and ours have one dimension
    gc.set_threshold(500_000)  # frequent collections would rescan Cython's live syntax trees


def patch_list_append(c_path: Path) -> None:
    """Fix a double free in Cython 3.3.2, when a list comprehension runs out of memory."""
    append = b"int result = PyList_Append(list, x);\n    "
    code = c_path.read_bytes().replace(b"\r\n", b"\n")
    patched = code.replace(append + b"Py_DECREF", append + b"if (!result) Py_DECREF")
    if b"__Pyx_ListComp_AppendAndDecref" in code and patched == code:
        raise RuntimeError(
            f"{c_path}: the list-append patch no longer applies; check if it is needed"
        )
    c_path.write_bytes(patched)


class AtomicBuildExt(build_ext):
    def finalize_options(self) -> None:
        self.mode = os.environ.get("URNKIT_BUILD", "auto")
        if self.mode not in MODES:
            raise ValueError(f"URNKIT_BUILD is {self.mode!r}; use one of {', '.join(MODES)}")
        modules: list[Any] = [
            Extension(".".join(p.with_suffix("").parts[1:]), [p.with_suffix(".py").as_posix()])
            for p in sorted(Path("src/urnkit").rglob("*.pxd"))
            if p.name not in INLINE_ONLY
        ]
        self.distribution.ext_modules = [Extension(SHARED_MODULE, []), *modules]
        super().finalize_options()
        self.is_editable = bool(self.inplace)
        self.force = True
        self.parallel = os.cpu_count()

    def get_source_files(self) -> list[str]:
        """Return what the sdist needs besides the package: this file, docs and tests."""
        paths = [Path("src/build_urnkit.py"), *Path("docs").rglob("*"), *Path("tests").rglob("*")]
        return [path.as_posix() for path in paths if path.is_file() and path.suffix != ".pyc"]

    def build_extensions(self) -> None:
        self.remove_artifacts()
        if self.mode == "pure":
            self.extensions = []
            return
        try:
            self.cythonize_sources()
            super().build_extensions()
        except Exception as error:
            self.remove_artifacts()
            self.extensions = []
            if self.mode != "auto":
                raise
            # pip hides this output, so the package also warns at run time.
            print(f"urnkit: not compiled, so it will run slower ({error})", file=sys.stderr)
            marker = Path("src" if self.is_editable else self.build_lib, FAILURE_MARKER)
            marker.parent.mkdir(parents=True, exist_ok=True)
            marker.write_text(str(error), "utf-8")

    def cythonize_sources(self) -> None:
        from Cython.Build import cythonize

        configure_cython()
        # Only forked workers inherit those options.
        worker_count = os.cpu_count() if sys.platform == "linux" else 0
        if worker_count:
            multiprocessing.set_start_method("fork", force=True)
        translated = cythonize(  # type: ignore[no-untyped-call]
            self.extensions,
            include_path=["src"],
            build_dir=os.path.join(self.build_temp, "c"),
            force=True,
            nthreads=worker_count,
            shared_utility_qualified_name=SHARED_MODULE,
            compiler_directives=get_directives(checked=self.mode == "checked"),
        )
        sources = {extension.name: extension.sources for extension in translated}
        for extension in self.extensions:
            extension.sources = sources[extension.name]
            patch_list_append(Path(extension.sources[0]))
            msvc = self.compiler.compiler_type == "msvc"
            extension.extra_compile_args = MSVC_FLAGS if msvc else GCC_FLAGS

    def remove_artifacts(self) -> None:
        """Remove the extension modules of this or an earlier build: they shadow the source."""
        for directory in (self.build_lib, "src") if self.is_editable else (self.build_lib,):
            Path(directory, FAILURE_MARKER).unlink(missing_ok=True)
            for pattern in ("*.so", "*.pyd"):
                for path in Path(directory, "urnkit").rglob(pattern):
                    path.unlink()
