import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from hpcsimmap.analysis.studies.moments import Mean, Ratio


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.integers(0, 60), max_size=5), st.sampled_from([0.0, 1e9]))
def test_mean_matches_scipy_however_the_rows_are_split(cuts, offset):
    random = np.random.default_rng(1)
    values = np.where(random.random((60, 3)) < 0.2, np.nan, offset + random.normal(size=(60, 3)))
    mean = Mean(3)
    for block in np.split(values, sorted(cuts)):
        mean.add(block)
    np.testing.assert_allclose(mean.value, np.nanmean(values, axis=0), rtol=1e-12)
    np.testing.assert_allclose(mean.se, stats.sem(values, nan_policy="omit"), rtol=1e-6)


def test_no_rows_give_no_number():
    assert np.isnan([Mean(1).value, Mean(1).se, Ratio(1).value, Ratio(1).se]).all()


def test_error_of_a_ratio_is_that_of_resampling_whole_replicates():
    # The bootstrap's own error is 1.1%, so 5% is 4.5 of them: a false alarm in 100,000.
    random = np.random.default_rng(2)
    sites = random.integers(1, 40, 500).astype(float)
    hits = sites * (random.random(500) < 0.3)
    ratio = Ratio(1)
    ratio.add(hits[:, None], sites[:, None])
    rows = random.integers(500, size=(4000, 500))
    resampled = hits[rows].sum(axis=1) / sites[rows].sum(axis=1)
    np.testing.assert_allclose(ratio.se, resampled.std(), rtol=0.05)
