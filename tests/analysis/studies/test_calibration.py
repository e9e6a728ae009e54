from fractions import Fraction

import numpy as np
import pytest

from hpcsimmap.analysis.studies.calibration import CalibrationTally
from hpcsimmap.store.study_layout import WHOLE, pack_shares


def tally_of(weights, true_state, bins, maps):
    stored = np.moveaxis(pack_shares(weights), -1, 0).astype(np.int32)
    tally = CalibrationTally(weights.shape[-1], bins, maps)
    tally.add(np.concatenate([stored, WHOLE - stored.sum(axis=0, keepdims=True)]), true_state)
    return tally


@pytest.mark.parametrize(
    ("maps", "bins"), [(100, 20), (100, 100), (700, 7), (77, 11), (1, 20), (29_999, 131)]
)
def test_every_frequency_falls_in_its_own_bin(maps, bins):
    counts = np.arange(maps + 1)
    tally = tally_of(
        np.stack([counts, maps - counts], axis=-1)[None], np.zeros((1, maps + 1), int), bins, maps
    )
    wanted = np.bincount([min(int(Fraction(count, maps) * bins), bins - 1) for count in range(maps + 1)])
    assert tally.observed.bottom.tolist() == [wanted.tolist()] * 2


def simulated(random, replicates, maps, power=1.0):
    """Ten sites of a replicate share their chance and, mostly, their luck."""
    chance = random.beta(0.4, 0.4, (replicates, 1)) * np.ones(10)
    luck = np.where(
        random.random((replicates, 10)) < 0.7, random.random((replicates, 1)), random.random((replicates, 10))
    )
    claimed = chance**power / (chance**power + (1 - chance) ** power)
    claimed = random.binomial(maps, claimed) / maps if maps else claimed
    return tally_of(np.stack([claimed, 1 - claimed], axis=-1), (luck > chance).astype(int), 20, maps)


@pytest.mark.parametrize("maps", [0, 20])
def test_correct_probabilities_rarely_fail(maps):
    # At a true rate of 5%, more than 30 of 300 happens once in 7,000.
    random = np.random.default_rng(5)
    assert sum(simulated(random, 1000, maps).p_value <= 0.05 for _ in range(300)) <= 30


def test_few_maps_leave_the_diagonal_by_just_what_is_expected():
    # A false alarm once in 10,000.
    tally = simulated(np.random.default_rng(6), 100_000, 10)
    assert (tally.observed.value[0, 0] - tally.predicted[0, 0]) / tally.spread[0, 0] > 10
    assert tally.p_value > 1e-4


@pytest.mark.parametrize("maps", [0, 20])
def test_overconfidence_fails(maps):
    assert simulated(np.random.default_rng(7), 20_000, maps, power=1.3).p_value < 1e-6
