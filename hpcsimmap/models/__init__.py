"""Makes values of `Model`: from a name, from a matrix of rate indices, or from given rates."""

from hpcsimmap.models.building import MODEL_NAMES, ModelLike, build_model
from hpcsimmap.models.compound import join_traits
from hpcsimmap.models.given import RootLike, checked_Q, checked_root, model_of

__all__ = [
    "MODEL_NAMES",
    "ModelLike",
    "RootLike",
    "build_model",
    "checked_Q",
    "checked_root",
    "join_traits",
    "model_of",
]
