from hpcsimmap.data.arrays import Floats, Ints

class Scanner:
    at: int
    def __init__(self, data: bytes, start: int, stop: int) -> None: ...
    def advance_to(self, mark: bytes) -> int: ...
    def word(self) -> str | None: ...

class Parser(Scanner):
    parent: Ints
    length: Floats
    offset: Ints
    labels: list[str]
    comments: list[tuple[int, str]]
    segment_nodes: list[int]
    segment_states: list[str]
    segment_durations: list[float]
    def __init__(self, data: bytes, start: int, stop: int, names: dict[str, str], details: bool) -> None: ...
