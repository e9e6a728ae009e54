"""Tables, reports and exports from a result of `map`."""

from hpcsimmap.analysis.maps.mapped_trait import MappedTrait
from hpcsimmap.analysis.maps.results import MapsResult, load_maps, summarize

__all__ = ["MappedTrait", "MapsResult", "load_maps", "summarize"]
