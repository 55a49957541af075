"""Every step of dpmix._kernels in plain NumPy, written to be read beside the maths."""
