from hpcsimmap.data.arrays import Floats, Ints

def place_nodes(parent: Ints, tip_row: Floats) -> tuple[Floats, Floats]: ...
def count_lineages(
    parent: Ints,
    node_step: Ints,
    steps: int,
    k: int,
    root: Ints,
    offsets: Ints,
    branch: Ints,
    change_step: Ints,
    target: Ints,
) -> Ints: ...
