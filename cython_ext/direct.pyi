from hpcsimmap.data.arrays import Floats
from hpcsimmap.kernels.posterior import Posterior
from hpcsimmap.kernels.randomness import Stream

def draw_rate(posterior: Posterior, count: int, stream: Stream) -> Floats: ...
