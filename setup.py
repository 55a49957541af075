"""Builds each dpmix/_kernels/*.pyx into an extension; the metadata is in pyproject.toml."""

import os
import sys
from pathlib import Path

import numpy
from Cython.Build import cythonize
from setuptools import Extension, setup

NUMPY = Path(numpy.get_include())
CHECKED = os.environ.get("DPMIX_CHECKED") == "1"  # bounds checks, ASan and UBSan

if sys.platform == "win32":
    COMPILE, LINK = ["/O2", "/std:c11", "/utf-8"], []
elif CHECKED:
    LINK = ["-fsanitize=address,undefined", "-fno-sanitize-recover=undefined"]
    COMPILE = ["-O1", "-g1", "-ffp-contract=off", *LINK]
else:
    # Neither -ffast-math nor -march=native: results stay exact and the wheel portable.
    COMPILE, LINK = ["-O3", "-g0", "-ffp-contract=off", "-fno-math-errno"], []


def c_files(pattern: str) -> list[str]:
    return sorted(path.as_posix() for path in Path("csrc").glob(pattern))


def extension(source: Path) -> Extension:
    holds_routines = source.stem == "vector"  # the others reach them through vector.pxd
    return Extension(
        f"dpmix._kernels.{source.stem}",
        [source.as_posix(), *(c_files("*.c") if holds_routines else [])],
        depends=c_files("*.h") if holds_routines else ["csrc/routines.h", "csrc/layout.h"],
        include_dirs=["csrc", "dpmix/include", str(NUMPY)],
        library_dirs=[str(NUMPY.parent / "lib"), str(NUMPY.parents[1] / "random" / "lib")],
        libraries=["npyrandom", "npymath", *([] if sys.platform == "win32" else ["m"])],
        define_macros=[("NPY_NO_DEPRECATED_API", "NPY_2_0_API_VERSION")],
        extra_compile_args=COMPILE,
        extra_link_args=LINK,
    )


setup(
    ext_modules=cythonize(
        [extension(source) for source in sorted(Path("dpmix/_kernels").glob("*.pyx"))],
        build_dir="build/checked" if CHECKED else "build/cython",
        compiler_directives={
            "language_level": 3,
            "boundscheck": CHECKED,
            "initializedcheck": CHECKED,
            "wraparound": False,
            "cdivision": True,
        },
    ),
    options={"build_ext": {"parallel": os.cpu_count()}},
)
