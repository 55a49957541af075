from dpmix.arrays import Ints

def count_overlaps(draws: Ints, offsets: Ints, labels: Ints, n_clusters: int) -> Ints: ...
def move_items(
    draws: Ints,
    offsets: Ints,
    start: Ints,
    n_clusters: int,
    steps: Ints,
    most_passes: int,
    few_moves: int,
) -> tuple[Ints, Ints]: ...
def joint_gains(counts: Ints, values: Ints) -> Ints: ...
