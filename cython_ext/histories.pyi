from hpcsimmap.data.arrays import Floats, Ints

def tally(
    length: Floats,
    length_below: Floats,
    k: int,
    root: Ints,
    offsets: Ints,
    branch: Ints,
    position: Floats,
    source: Ints,
    target: Ints,
) -> tuple[Ints, Floats]: ...
def count_node_states(parent: Ints, k: int, root: Ints, branch: Ints, source: Ints, target: Ints) -> Ints: ...
