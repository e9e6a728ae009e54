"""Tables, reports and exports from a result of `map`."""

from hpcsimmap.analysis.maps.mapped_trait import MappedTrait
from hpcsimmap.analysis.maps.results import MapsResult, load_maps, summarize
from hpcsimmap.analysis.maps.tables import TraitSummary

__all__ = ["MappedTrait", "MapsResult", "TraitSummary", "load_maps", "summarize"]
