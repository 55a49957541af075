"""A methods paragraph for a paper, with the works that it cites and the settings behind it."""

from collections.abc import Mapping

from dpmix import __version__
from dpmix.clustering import counted
from dpmix.em.record import CRITERIA, Record
from dpmix.report.figures import Result
from dpmix.sequences.result import SequenceResult
from dpmix.timecourse.priors import SD_NAMES
from dpmix.timecourse.result import TimeCourseResult
from dpmix.timecourse.stopping import MONITORED
from dpmix.timecourse.transforms import CENTRINGS, LOGGED, Transform

WORKS = {
    "Anders and Huber 2010": "Anders S, Huber W (2010). Differential expression analysis for "
    "sequence count data. Genome Biology 11:R106.",
    "Binder 1978": "Binder DA (1978). Bayesian cluster analysis. Biometrika 65(1):31–38.",
    "Dempster et al. 1977": "Dempster AP, Laird NM, Rubin DB (1977). Maximum likelihood from "
    "incomplete data via the EM algorithm. Journal of the Royal Statistical Society B 39(1):1–38.",
    "Escobar and West 1995": "Escobar MD, West M (1995). Bayesian density estimation and inference "
    "using mixtures. Journal of the American Statistical Association 90(430):577–588.",
    "Fu et al. 2013": "Fu AQ, Russell S, Bray SJ, Tavaré S (2013). Bayesian clustering of "
    "replicated time-course gene expression data with weak signals. Annals of Applied Statistics "
    "7(3):1334–1361.",
    "Neal 2000": "Neal RM (2000). Markov chain sampling methods for Dirichlet process mixture "
    "models. Journal of Computational and Graphical Statistics 9(2):249–265.",
    "Schneider and Stephens 1990": "Schneider TD, Stephens RM (1990). Sequence logos: a new way to "
    "display consensus sequences. Nucleic Acids Research 18(20):6097–6100.",
    "Vehtari et al. 2021": "Vehtari A, Gelman A, Simpson D, Carpenter B, Bürkner P-C (2021). "
    "Rank-normalization, folding, and localization: an improved R-hat for assessing convergence of "
    "MCMC. Bayesian Analysis 16(2):667–718.",
    "Wade and Ghahramani 2018": "Wade S, Ghahramani Z (2018). Bayesian cluster analysis: point "
    "estimation and credible balls. Bayesian Analysis 13(2):559–626.",
}
CURVE_PRIORS = {
    "OrnsteinUhlenbeck": "an Ornstein-Uhlenbeck prior over time",
    "Brownian": "a Brownian-motion prior over time",
    "BrownianWithDrift": "a prior of Brownian motion with drift",
    "Independent": "an independent normal prior at each point",
}
SAMPLERS = {
    "gibbs": "Gibbs sampling (Neal 2000) with split-merge moves",
    "fu": "the Metropolis-Hastings sampler of Fu et al.",
    "neal": "Metropolis-Hastings sampling from the urn (algorithm 5 of Neal 2000)",
}
ALPHA_UPDATES = {
    "gibbs": "had a gamma prior and was drawn by Gibbs sampling (Escobar and West 1995)",
    "metropolis": "had a gamma prior and was updated by Metropolis-Hastings",
}
LOSSES = {
    "vi": "variation of information (Wade and Ghahramani 2018)",
    "binder": "Binder loss (Binder 1978)",
}


def paragraph(result: Result) -> str:
    if isinstance(result, SequenceResult):
        return " ".join(_sequences(result))
    return " ".join(_time_courses(result))


def references(text: str) -> list[str]:
    return [work for citation, work in WORKS.items() if citation in text]


def design(result: Result) -> str:
    """Such as "18 times, 4 replicates"."""
    if isinstance(result, SequenceResult):
        length = "" if result.shared else f", length {result.tables.shape[1]:,}"
        return f"{result.alphabet}{length}"
    data, n_groups = result.data, len(set(result.data.groups))
    kind = "condition" if data.times is None else "time point"
    points = counted(len(set(data.conditions)), kind)
    if n_groups > 1:
        points += f" in {n_groups} groups"
    n_slots = data.values.shape[2]
    replicates = f"{'up to ' * bool((data.values != data.values).any())}{n_slots} replicates"
    return f"{points}, {replicates if n_slots > 1 else 'no replicates'}"


def settings(result: Result) -> dict[str, str]:
    found: dict[str, object] = {"Version": f"dpmix {__version__}"}
    if record := result.em:
        found |= {"Method": "EM", "Seed": record.seed, "Starts": record.restarts}
        found |= {"Iterations": record.n_iter, "Backend": record.backend}
    if isinstance(result, TimeCourseResult):
        prior = result.prior
        if record is None:
            run, diagnostics = result.run, result.diagnostics
            found |= {
                "Method": f"MCMC, sampler “{run.settings.sampler}”",
                "Seed": run.settings.seed,
                "Chains": run.settings.chains,
                "Sweeps of each chain": f"{run.sweeps:,}, of which {run.settings.warmup:,} warm-up",
                "Draws kept": f"{len(run.draws):,}",
                "Backend": run.settings.backend,
                "R-hat": _listed(diagnostics.rhat, ".3f"),
                "Effective draws": _listed(diagnostics.ess, ",.0f"),
                "Acceptance rates": _listed(diagnostics.acceptance, ".2g"),
                "Posterior of α": "{:.3g} (95% interval {:.3g} to {:.3g})".format(
                    *result.alpha_posterior
                ),
            }
            if prior.alpha_update != "fixed":
                found["Prior of α"] = (
                    f"Gamma(shape {prior.alpha_shape:g}, rate {prior.alpha_rate:g})"
                )
        found["Prior of the mean curves"] = _named(prior.curves)
        for name, sd in zip(SD_NAMES, prior.sds, strict=True):
            found[f"Prior of {name}"] = _named(sd.family) if sd.family else f"fixed at {sd.low:g}"
    return {name: str(value) for name, value in found.items() if value is not None}


def _listed(values: Mapping[str, float], form: str) -> str | None:
    return "; ".join(f"{name} {x:{form}}" for name, x in values.items() if x == x) or None


def _named(prior: object) -> str:
    numbers = ", ".join(f"{name} {value:.3g}" for name, value in vars(prior).items())
    return f"{type(prior).__name__}({numbers})"


def _opening(result: Result, noun: str) -> str:
    n_used, n_rows = int(result.sizes.sum()), len(result.labels)
    items = counted(n_used, noun) if n_used == n_rows else f"{n_used:,} of {n_rows:,} {noun}s"
    return f"We clustered {items} ({design(result)}) with dpmix {__version__}"


def _em(record: Record) -> str:
    if not record.restarts:
        return "The parameters were estimated from known labels."
    seed = "" if record.seed is None else f", seed {record.seed}"
    text = (
        f"It was fitted by EM (Dempster et al. 1977; best of {counted(record.restarts, 'start')}"
        f"{seed}){'' if record.converged else ', which stopped before it converged'}."
    )
    if choice := record.choice:
        return (
            f"{text} The number of components, {choice.chosen}, was chosen by "
            f"{CRITERIA[choice.criterion]}; up to {choice.n_components[-1]} were tried."
        )
    return f"{text} The number of components was set in advance."


def _sequences(result: SequenceResult) -> list[str]:
    tables = "shared by all positions" if result.shared else "for each position"
    weights = {"learned": "learned", "fixed": "fixed", "none": "no"}[result.weighting]
    low, high = (f"{x:.3g}" for x in (result.pseudocounts.min(), result.pseudocounts.max()))
    pseudocount = f"a pseudocount of {low}" if low == high else f"pseudocounts of {low} to {high}"
    return [
        f"{_opening(result, 'sequence')}, as a mixture of {counted(result.n_clusters, 'component')}"
        f" with letter probabilities {tables}.",
        f"The model had {'hard' if result.hard else 'soft'} assignment, {weights} mixing weights "
        f"and {pseudocount}.",
        _em(result.em),
        "Clusters are shown as sequence logos (Schneider and Stephens 1990).",
    ]


def _time_courses(result: TimeCourseResult) -> list[str]:
    mixture = "finite" if result.em else "Dirichlet-process"
    curves = CURVE_PRIORS.get(type(result.prior.curves).__name__, "a Gaussian-process prior")
    sentences = [
        f"{_opening(result, 'item')}, using a {mixture} mixture of random-effects models "
        "(Fu et al. 2013).",
        *_preparation(result),
        f"Mean curves had {curves}.",
        *([_em(result.em)] if result.em else _sampling(result)),
    ]
    if not result.merged:
        return [*sentences, "Each component is reported as a cluster."]
    clusters = counted(result.n_clusters, "cluster")
    reason = "since a predictive check showed that the data stray from the model"
    if result.n_clusters != result.at(None).n_clusters:
        reason = "a number that we chose"
    merging = "The components were merged hierarchically, by their mean curves, into"
    return [*sentences, f"{merging} {clusters}, {reason}."]


def _preparation(result: TimeCourseResult) -> list[str]:
    data = result.data
    sentences = [] if data.transform is None else _transform(data.transform)
    if (data.values != data.values)[result.labels >= 0].any():
        sentences.append("Missing values were left out of the likelihood, not imputed.")
    return sentences


def _transform(transform: Transform) -> list[str]:
    steps, sentences = [], []
    if transform.size_factors is not None:
        steps.append("divided by median-ratio size factors (Anders and Huber 2010)")
    if transform.kind in LOGGED:
        offset = f"(x + {transform.pseudocount:g})" * bool(transform.pseudocount)
        steps.append(f"transformed by log2{offset}")
    if steps:
        noun = "Counts" if transform.kind == "counts" else "Values"
        sentences.append(f"{noun} were {' and '.join(steps)}.")
    if transform.floor:
        sentences.append(
            f"Items whose replicates averaged below {transform.floor:g} at every point, before the "
            "logarithm, were left out."
        )
    if transform.centring:
        sentences.append(f"We {CENTRINGS[transform.centring]}.")
    return sentences


def _sampling(result: TimeCourseResult) -> list[str]:
    run, diagnostics, prior = result.run, result.diagnostics, result.prior
    alpha = ALPHA_UPDATES.get(prior.alpha_update, f"was fixed at {prior.alpha:g}")
    outcome = "The run met" if diagnostics.converged else "The run did not meet"
    outcome += " the convergence criteria"
    rhat, ess = (
        [values[name] for name in MONITORED] for values in (diagnostics.rhat, diagnostics.ess)
    )
    if all(value == value for value in rhat + ess):
        outcome += (
            f": for the log likelihood and the number of components, R-hat was at most "
            f"{max(rhat):.3f} and the effective sample size at least {min(ess):,.0f} "
            "(Vehtari et al. 2021)"
        )
    return [
        f"The concentration {alpha}.",
        f"The posterior was explored by {SAMPLERS[run.settings.sampler]}, in "
        f"{counted(run.settings.chains, 'chain')} of {counted(run.sweeps, 'sweep')} "
        f"({run.settings.warmup:,} discarded as warm-up; seed {run.settings.seed}).",
        f"{outcome}.",
        f"The partition with the least posterior expected {LOSSES[result.component_loss]} had "
        f"{counted(result.n_components, 'component')}"
        + ", once each item had gone to its likeliest cluster" * (result.loss == "auto")
        + ".",
    ]
