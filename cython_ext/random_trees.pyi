from hpcsimmap.data.arrays import Floats, Ints
from hpcsimmap.kernels.randomness import Stream

def coalescent(tips: int, stream: Stream) -> tuple[Ints, Floats]: ...
def birth_death(
    tips: int, birth: float, death: float, sampling: float, stream: Stream
) -> tuple[Ints, Floats]: ...
