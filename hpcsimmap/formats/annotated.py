"""NEXUS trees with values on their nodes, in the notation of BEAST that FigTree and ggtree read."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence

import numpy as np

from hpcsimmap.data.arrays import Floats, Ints
from hpcsimmap.data.tree import Tree
from hpcsimmap.formats.files import FilePath, writing
from hpcsimmap.formats.table import distinct_names
from hpcsimmap.formats.trees import quoted
from hpcsimmap.kernels.newick_text import Newick

#: One number or one text for each node.
Annotation = Floats | Ints | Sequence[str]

# The readers of these comments split them at such characters, quoted or not.
_UNSAFE_IN_KEY = re.compile(r"[^\w.%+-]")
_UNSAFE_IN_VALUE = re.compile(r"""[\x00-\x1f,:;=&()\[\]{}'"\\]""")


def state_annotations(name: str, states: Sequence[str], probabilities: Floats) -> dict[str, Annotation]:
    """`name` is each node's likeliest state, `name.prob` its probability, and `name.prob.a` that of a."""
    return {
        name: [states[state] for state in probabilities.argmax(axis=1).tolist()],
        f"{name}.prob": probabilities.max(axis=1),
        **{f"{name}.prob.{state}": probabilities[:, j] for j, state in enumerate(states)},
    }


def write_nexus(path: FilePath, tree: Tree, annotations: Mapping[str, Annotation]) -> None:
    """Punctuation in a key or a text becomes an underscore. A NaN is left out."""
    keys = distinct_names([_UNSAFE_IN_KEY.sub("_", key) for key in annotations])
    fields = [_fields(key, values) for key, values in zip(keys, annotations.values(), strict=True)]
    labels = [
        f"[&{text}]" if (text := ",".join(filter(None, node))) else "" for node in zip(*fields, strict=True)
    ]
    labels = labels or [""] * tree.node_count
    for number, tip in enumerate(tree.tips.tolist(), 1):
        labels[tip] = f"{number}{labels[tip]}"
    names = list(map(quoted, tree.tip_labels))
    with writing(path) as file:
        file.write(f"#NEXUS\nBEGIN TAXA;\n\tDIMENSIONS NTAX={len(names)};\n\tTAXLABELS\n")
        file.writelines(f"\t\t{name}\n" for name in names)
        file.write("\t;\nEND;\nBEGIN TREES;\n\tTRANSLATE\n")
        file.write(",\n".join(f"\t\t{number} {name}" for number, name in enumerate(names, 1)))
        print("\n\t;\n\tTREE summary = [&R]", Newick(tree.parent, tree.length, labels).text(), file=file)
        file.write("END;\n")


def _fields(key: str, values: Annotation) -> list[str]:
    """Shares of maps take few values, so each distinct value is formatted once."""
    if isinstance(values, np.ndarray):
        distinct, codes = np.unique(values, return_inverse=True)
        # FigTree takes a column that starts with "1" for whole numbers; repr keeps the ".0".
        texts = [f"{key}={value!r}" if value == value else "" for value in distinct.tolist()]
        return list(map(texts.__getitem__, codes.tolist()))
    names = list(dict.fromkeys(values))
    safe = distinct_names([_UNSAFE_IN_VALUE.sub("_", name) for name in names])
    field = {name: f'{key}="{text}"' for name, text in zip(names, safe, strict=True)}
    return list(map(field.__getitem__, values))
