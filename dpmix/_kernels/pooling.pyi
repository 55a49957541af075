from dpmix.arrays import Floats, Ints

def add_memberships(
    densities: Floats,
    log_weights: Floats,
    offsets: Ints,
    rows: Ints,
    targets: Ints,
    shares: Floats,
    pooled: Floats,
) -> Floats: ...
