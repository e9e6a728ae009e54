"""A paragraph for the methods section of a paper, and its references."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from hpcsimmap.analysis.document.numbers import level_text
from hpcsimmap.analysis.maps.wording import root_phrase
from hpcsimmap.data.plan import Plan, Subject
from hpcsimmap.data.rates import GammaPrior
from hpcsimmap.errors import counted, listing

#: By the words that cite each.
REFERENCES = {
    "Beaulieu et al. 2013": "Beaulieu JM, O'Meara BC, Donoghue MJ (2013). Systematic Biology 62: 725–737.",
    "Boyko and Beaulieu 2023": "Boyko JD, Beaulieu JM (2023). Systematic Biology 72: 476–488.",
    "FitzJohn et al. 2009": "FitzJohn RG, Maddison WP, Otto SP (2009). Systematic Biology 58: 595–611.",
    "Hobolth and Stone 2009": "Hobolth A, Stone EA (2009). Annals of Applied Statistics 3: 1204–1231.",
    "Huelsenbeck et al. 2003": (
        "Huelsenbeck JP, Nielsen R, Bollback JP (2003). Systematic Biology 52: 131–158."
    ),
    "Nielsen 2002": "Nielsen R (2002). Systematic Biology 51: 729–739.",
    "Pagel 1994": "Pagel M (1994). Proceedings of the Royal Society B 255: 37–45.",
    "Vehtari et al. 2021": (
        "Vehtari A, Gelman A, Simpson D, Carpenter B, Bürkner P-C (2021). Bayesian Analysis 16: 667–718."
    ),
}


def methods(plan: Plan, subjects: Sequence[Subject], versions: Mapping[str, str], level: float) -> list[str]:
    """The paragraph, and then one line for each work that it cites."""
    paragraph = " ".join(_sentences(plan, subjects, versions, level))
    return [paragraph, *(reference for citation, reference in REFERENCES.items() if citation in paragraph)]


def _sentences(
    plan: Plan, subjects: Sequence[Subject], versions: Mapping[str, str], level: float
) -> Iterator[str]:
    traits = subjects[0].trait.name if len(subjects) == 1 else f"each of {len(subjects):,} traits"
    tips = counted(len(plan.trees[0].tips), "tip")
    trees = "a tree" if len(plan.trees) == 1 else f"a sample of {len(plan.trees):,} trees"
    libraries = ", ".join(f"{name} {versions[name]}" for name in ("python", "numpy", "h5py"))
    yield (
        f"We drew {counted(plan.maps, 'stochastic character map')} (Nielsen 2002; Huelsenbeck et al. 2003) "
        f"of {traits} on {trees} of {tips} with hpcsimmap {versions['hpcsimmap']} ({libraries}; seed "
        f"{plan.seed}), sampling paths along branches by uniformization (Hobolth and Stone 2009)."
    )
    yield from _models(subjects)
    yield _rates(subjects[0])
    roots = {root_phrase(s.models[0].root, s.models[0].states): None for s in subjects}
    yield f"At the root we used {' or '.join(roots)}."
    if len(plan.trees) > 1:
        summary = "a reference tree" if plan.summary_tree else "the maximum clade credibility tree"
        yield (
            f"Each tree was analysed by itself, and states were summarised on the nodes of {summary}, "
            "each over the trees that contain its clade."
        )
    yield f"We report {level_text(level)} equal-tailed and highest posterior density intervals over the maps."


def _models(subjects: Sequence[Subject]) -> Iterator[str]:
    if subjects[0].method == "given":
        return
    models = [model for subject in subjects for model in subject.models]
    names = list(dict.fromkeys(model.label for model in models))
    if len(names) == 1:
        yield f"The trait evolved as a continuous-time Markov chain under the {names[0]} model."
    else:
        yield f"The maps were shared among the models {listing(names, 20)} by their AIC weights."
    hidden = any(model.rate_classes > 1 for model in models)
    if hidden:
        yield "Rate classes were hidden (Beaulieu et al. 2013)."
    if any("dependent" in model.name for model in models):
        null = any(model.name.startswith("independent") and model.rate_classes > 1 for model in models)
        guard = ", with an independent model of hidden rates as the null (Boyko and Beaulieu 2023)" * null
        yield f"The two traits were modelled jointly (Pagel 1994){guard}."


def _rates(subject: Subject) -> str:
    if subject.method == "given":
        return "The transition rates were fixed at given values."
    if subject.method == "ml":
        return "The transition rates were fixed at their maximum-likelihood estimates."
    prior = subject.prior or GammaPrior()
    means = {
        "parsimony": "twice the parsimony score (at least 1) over the tree's length",
        "ml": "at its maximum-likelihood estimate",
    }
    mean = means[prior.mean] if isinstance(prior.mean, str) else f"{prior.mean:g}"
    spread = f"rate {prior.rate:g}" if prior.rate else f"shape {prior.shape_and_rate(1)[0]:g}"
    sentence = (
        "Each map had its own draw from the posterior of the transition rates. The mean rate of leaving a "
        f"state had a gamma prior with {spread} and mean {mean}"
    )
    if all(model.parameter_count == 1 for model in subject.models):
        return f"{sentence}."
    return (
        f"{sentence}, and was shared among the rates by a flat Dirichlet prior. Convergence was judged by "
        "split R-hat and effective sample size (Vehtari et al. 2021)."
    )
