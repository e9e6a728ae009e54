"""`hpcsimmap fit`: models of the user's traits at their maximum likelihood, ranked."""

from __future__ import annotations

import argparse
from typing import TYPE_CHECKING

from hpcsimmap.cli import data_options

if TYPE_CHECKING:
    from hpcsimmap.data.trait import Trait

DEFAULT_MODELS = ["ER", "SYM", "ARD"]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    data_options.add_arguments(parser, ",".join(DEFAULT_MODELS))
    parser.add_argument("--json", action="store_true", help="print JSON, which `map --rates FILE` reads")


def main(arguments: argparse.Namespace) -> None:
    from hpcsimmap.analysis.document.strict_json import render_json
    from hpcsimmap.analysis.document.text import render_text
    from hpcsimmap.analysis.maps.ranking import describe_fits
    from hpcsimmap.mapping.candidates import candidates
    from hpcsimmap.mapping.fit_records import Record, compare

    def fits_of(trait: Trait) -> list[Record]:
        names, root = arguments.model or DEFAULT_MODELS, arguments.root or "equal"
        models = candidates(trait, names, arguments.rate_classes, root)
        numbered = enumerate(data.trees, 1)
        return [
            record | {"tree": number} for number, tree in numbered for record in compare(tree, trait, models)
        ]

    data = data_options.read_data(arguments)
    fits = [record for records in data.for_each_trait(fits_of) for record in records]
    notes = list(dict.fromkeys([*data.notes, *(note for trait in data.traits for note in trait.notes)]))
    if arguments.json:
        print(render_json({"fits": fits, "notes": notes}))
    else:
        print(render_text(describe_fits(fits, notes)))
