from dpmix._kernels.scoring import Scorer
from dpmix.arrays import Floats

def expect(items: Scorer, components: Floats, log_weights: Floats) -> tuple[float, Floats]: ...
def maximise(
    items: Scorer, spectrum: Floats, prior: Floats, sums: Floats, variances: Floats
) -> tuple[Floats, Floats]: ...
