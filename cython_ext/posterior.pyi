from hpcsimmap.data.arrays import Floats
from hpcsimmap.kernels.surface import Surface

class Posterior:
    unit: float
    def __init__(self, surface: Surface, shape: float, rate: float, unit: float) -> None: ...

def exponentials(logs: Floats) -> Floats: ...
