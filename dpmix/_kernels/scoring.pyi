from dpmix.arrays import Floats
from dpmix.kernel_types import Features

class Scorer:
    def __init__(self, features: Features) -> None: ...

def log_density(
    items: Scorer, means: Floats, variances: Floats, first: int, last: int
) -> Floats: ...
