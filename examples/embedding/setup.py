"""Builds both examples against the installed dpmix: python setup.py build_ext --inplace"""

from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

import dpmix

setup(
    ext_modules=cythonize(
        [
            Extension("with_cython", ["with_cython.pyx"], include_dirs=[dpmix.get_include()]),
            Extension("with_c", ["with_c.c"], include_dirs=[dpmix.get_include()]),
        ],
        # Only an editable install needs this: Cython finds other packages' .pxd files itself.
        include_path=[str(Path(dpmix.__file__).parents[1])],
    )
)
