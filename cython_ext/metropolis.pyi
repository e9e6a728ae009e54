from hpcsimmap.data.arrays import Floats
from hpcsimmap.kernels.posterior import Posterior
from hpcsimmap.kernels.randomness import Stream

def walk(
    posterior: Posterior, burnin: int, generations: int, thin: int, stream: Stream
) -> tuple[Floats, Floats]: ...
