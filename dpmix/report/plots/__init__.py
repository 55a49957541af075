"""The figures. `dpmix.plot` is their public face."""
