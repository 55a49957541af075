"""The compiled steps. dpmix.reference holds the same steps in plain NumPy."""

from importlib.util import find_spec

if find_spec("dpmix._kernels.vector") is None:
    raise ImportError(
        "dpmix's compiled core is not built. Run `python -m pip install -e .` in the checkout, "
        "or, if dpmix is installed already, start Python in another folder."
    )
