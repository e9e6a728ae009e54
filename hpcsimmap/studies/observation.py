"""The [observe] table: what the methods get to see of a simulated history."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hpcsimmap.data.arrays import Ints
from hpcsimmap.data.tree import Tree
from hpcsimmap.errors import listing
from hpcsimmap.kernels.randomness import Stream
from hpcsimmap.studies import subsets
from hpcsimmap.studies.section import Section
from hpcsimmap.studies.trees import MAX_TIPS, TreeSource

HIDING_KEYS = ("hidden_tips", "hidden_share", "hidden_clade", "hidden_by_state")


@dataclass(frozen=True)
class Observation:
    """At most one way of hiding tips is in use. `hidden_by_state` has a probability for each state."""

    hidden_tips: int = 0
    hidden_share: float = 0
    hidden_clade: float = 0
    hidden_by_state: tuple[float, ...] = ()
    misscored: float = 0
    length_noise: float = 0
    must_vary: bool = False

    def most_hidden(self, tips: int) -> int:
        if self.hidden_clade or self.hidden_by_state:
            return tips
        return self.hidden_tips or round(self.hidden_share * tips)

    def hidden(self, tree: Tree, tip_states: Ints, stream: Stream) -> Ints:
        """Which tips to hide, as indices into `tree.tips`."""
        tips = len(tip_states)
        if self.hidden_clade:
            top = subsets.clade(tree, self.hidden_clade, stream)
            return np.arange(*np.searchsorted(tree.tips, [top, tree.end[top]]))
        if self.hidden_by_state:
            return np.flatnonzero(stream.uniforms(tips) < np.take(self.hidden_by_state, tip_states))
        count = self.most_hidden(tips)
        return subsets.at_most(np.arange(tips), count, stream) if count else np.arange(0)

    def scored(self, tip_states: Ints, state_count: int, stream: Stream) -> Ints:
        """The states as recorded: a mis-scored tip gets one of the other states, each equally likely."""
        if not self.misscored:
            return tip_states
        wrong = stream.uniforms(len(tip_states)) < self.misscored
        shift = 1 + (stream.uniforms(len(tip_states)) * (state_count - 1)).astype(np.int64)
        return (tip_states + wrong * shift) % state_count

    def measured(self, tree: Tree, stream: Stream) -> Tree:
        """The tree with each length multiplied by a lognormal error of mean 1."""
        if not self.length_noise:
            return tree
        spread = self.length_noise
        errors = stream.generator().lognormal(-(spread**2) / 2, spread, tree.node_count)
        return tree.with_lengths(tree.length * errors)


def read_observation(section: Section, trees: TreeSource, states: Sequence[str]) -> Observation:
    section.allow(*HIDING_KEYS, "misscored", "length_noise", "must_vary")
    hiding = section.one_of(*HIDING_KEYS, required=False)
    by_state = section.section("hidden_by_state", required=False)
    for state in by_state.values:
        if state not in states:
            raise by_state.error(state, f"is not one of the states, which are {listing(states)}")
    chances = tuple(by_state.number(state, 0, high=1, zero=True) for state in states)
    observation = Observation(
        hidden_tips=section.whole("hidden_tips", 0, MAX_TIPS, 0),
        hidden_share=section.number("hidden_share", 0, high=1, zero=True),
        hidden_clade=section.number("hidden_clade", 0, high=1, zero=True),
        hidden_by_state=chances if any(chances) else (),
        misscored=section.number("misscored", 0, high=1, zero=True),
        length_noise=section.number("length_noise", 0, high=5, zero=True),
        must_vary=section.flag("must_vary"),
    )
    if hiding in ("hidden_tips", "hidden_share"):
        hidden, tips = observation.most_hidden(trees.fewest_tips), trees.fewest_tips
        if hidden >= tips:
            raise section.error(
                hiding, f"hides {hidden:,} tips of a tree with {tips:,}; leave some to be seen"
            )
    return observation
