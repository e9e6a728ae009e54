from hpcsimmap.data.arrays import Floats, Ints
from hpcsimmap.kernels.pruning import Pruning
from hpcsimmap.kernels.randomness import Stream

class TooManyChanges(Exception): ...

class Sampler:
    def __init__(self, pruning: Pruning) -> None: ...
    def draw(
        self, index: Ints, rates: Floats, count: int, stream: Stream, most_changes: int
    ) -> tuple[tuple[Ints, Ints, Ints, Floats, Ints, Ints], Floats]: ...
