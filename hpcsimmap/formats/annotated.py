"""NEXUS trees with values on their nodes, in the notation of BEAST that FigTree and ggtree read."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from hpcsimmap.data.arrays import Floats, Ints
from hpcsimmap.data.tree import Tree
from hpcsimmap.formats.files import FilePath, writing
from hpcsimmap.formats.renaming import renaming_notes, safe_names
from hpcsimmap.formats.trees import quoted
from hpcsimmap.kernels.newick_text import Newick

#: One number or one text for each node.
Annotation = Floats | Ints | Sequence[str]

# ape and treeio split a file at such characters, quoted or not.
_UNSAFE_IN_TIP = r"[;\[\]]"
_UNSAFE_IN_KEY = r"[^\w.%+-]"
_UNSAFE_IN_VALUE = r"""[,:;=()\[\]{}'"\\]"""


def state_annotations(name: str, states: Sequence[str], probabilities: Floats) -> dict[str, Annotation]:
    """`name` is each node's likeliest state, `name.prob` its probability, and `name.prob.a` that of a."""
    likeliest = np.where(np.isnan(probabilities[:, 0]), len(states), probabilities.argmax(axis=1))
    return {
        name: list(map([*states, ""].__getitem__, likeliest.tolist())),
        f"{name}.prob": probabilities.max(axis=1),
        **{f"{name}.prob.{state}": probabilities[:, j] for j, state in enumerate(states)},
    }


def write_nexus(path: FilePath, tree: Tree, annotations: Mapping[str, Annotation]) -> list[str]:
    """Punctuation in a key or a text becomes an underscore, and a NaN or an empty text is left out.

    Returns notes on the names of tips that it had to change.
    """
    keys = safe_names(list(annotations), _UNSAFE_IN_KEY).values()
    fields = [_fields(key, values) for key, values in zip(keys, annotations.values(), strict=True)]
    labels = [
        f"[&{text}]" if (text := ",".join(filter(None, node))) else "" for node in zip(*fields, strict=True)
    ]
    labels = labels or [""] * tree.node_count
    for number, tip in enumerate(tree.tips.tolist(), 1):
        labels[tip] = f"{number}{labels[tip]}"
    tips = safe_names(tree.tip_labels, _UNSAFE_IN_TIP)
    names = [quoted(tips[tip]) for tip in tree.tip_labels]
    with writing(path) as file:
        file.write(f"#NEXUS\nBEGIN TAXA;\n\tDIMENSIONS NTAX={len(names)};\n\tTAXLABELS\n")
        file.writelines(f"\t\t{name}\n" for name in names)
        file.write("\t;\nEND;\nBEGIN TREES;\n\tTRANSLATE\n")
        file.write(",\n".join(f"\t\t{number} {name}" for number, name in enumerate(names, 1)))
        print("\n\t;\n\tTREE summary = [&R]", Newick(tree.parent, tree.length, labels).text(), file=file)
        file.write("END;\n")
    return renaming_notes(path, "ggtree", [tips])


def _fields(key: str, values: Annotation) -> list[str]:
    """Shares of maps take few values, so each distinct value is formatted once."""
    if isinstance(values, np.ndarray):
        distinct, codes = np.unique(values, return_inverse=True)
        texts = [f"{key}={value!r}" if value == value else "" for value in distinct.tolist()]
        return list(map(texts.__getitem__, codes.tolist()))
    safe = safe_names(list(dict.fromkeys(values)), _UNSAFE_IN_VALUE)
    field = {name: f'{key}="{text}"' if name else "" for name, text in safe.items()}
    return list(map(field.__getitem__, values))
