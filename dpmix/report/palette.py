"""Colours. A cluster's depends on its number alone, so it is the same everywhere."""

# From Paul Tol's schemes for colour-blind readers, with the most distinct first. No longer list
# stays distinct, so figures name each cluster by its number too.
PALETTE = (
    "#332288",
    "#cc6677",
    "#117733",
    "#88ccee",
    "#ddcc77",
    "#882255",
    "#44aa99",
    "#999933",
    "#aa4499",
    "#661100",
    "#6699cc",
    "#ee8866",
)
INK, MUTED, FAINT = "#1f2430", "#687083", "#d5d9e0"


def colour(cluster: int) -> str:
    """The colour of a cluster, as "#rrggbb". After twelve clusters the colours repeat."""
    return PALETTE[cluster % len(PALETTE)]
