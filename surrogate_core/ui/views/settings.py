"""The controls for what to fit."""

from collections.abc import Mapping
from typing import Literal

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from surrogate_core.domain.settings import MAX_SEED, MAX_SPLITS, RECOMMENDED, Settings
from surrogate_core.report.names import IMPUTATION_NAMES, LEARNER_NAMES, TERMS, Term
from surrogate_core.ui.fields import clearable
from surrogate_core.ui.state.workspace import Dataset

LOG_HORIZONS = 60
WITHOUT_FORESTS = {RECOMMENDED, "r-lasso"}
IMPUTERS: dict[Literal["linear", "trees"], str] = {"linear": "Linear", "trees": "Boosted trees"}
FORESTS: dict[Literal["auto", "honest"], str] = {
    "auto": "Fast, built in",
    "honest": "EconML's own estimators",
}


def edit_settings(settings: Settings, dataset: Dataset, noun: str, key: str) -> Settings:
    campaign = dataset.campaign
    longest = (campaign.history or campaign.experiment).periods
    # An uploaded log is counted again for the horizon, so it can also be longer than the present one.
    from_log = dataset.upload is not None and dataset.upload.orders is not None
    widest, usual = (
        (max(longest, LOG_HORIZONS), "From the log")
        if from_log
        else (longest, f"All {longest} {noun}s" if longest > 1 else "The one outcome")
    )
    # The horizon limits T0, so its field is read before the one above it.
    chosen, more = st.container(), st.expander("More settings").container()
    with more:
        horizon = _periods(
            TERMS["horizon"].per(noun), settings.horizon, max(widest, settings.horizon or 0), usual, key
        )
    imputations = tuple(settings.imputation)
    learners = tuple(name for name in settings.learner_names if name in LEARNER_NAMES) or (RECOMMENDED,)
    with chosen:
        imputation = _names(TERMS["imputation"].per(noun), IMPUTATION_NAMES, imputations, key, more)
        most = min(campaign.experiment.periods, horizon or longest)
        with st.container(gap="xxsmall"):
            t0 = _periods(
                TERMS["t0"].per(noun), None if settings.t0 == "auto" else settings.t0, most, "Automatic", key
            )
            st.caption(f"Fewer {noun}s are less noisy; more {noun}s show more of the effect.")
        learner = _names(TERMS["learner"], LEARNER_NAMES, learners, key, more)
        forests = st.radio(
            TERMS["forests"].glossed,
            FORESTS,
            list(FORESTS).index(settings.forests),
            FORESTS.__getitem__,
            key=f"forests-{key}",
            help=TERMS["forests"].help,
            horizontal=True,
        )
        if forests == "honest" and learner[0] in WITHOUT_FORESTS:
            st.caption(
                "This learner has no forest, so its list stays the same. Choose another, such as the causal "
                "forest, to use EconML."
            )
    with more:
        imputer = st.selectbox(
            TERMS["imputer"].glossed,
            IMPUTERS,
            int(settings.imputer == "trees"),
            IMPUTERS.__getitem__,
            key=f"imputer-{key}",
            help=TERMS["imputer"].help,
        )
        splits = st.number_input(
            "Repeated 70/30 splits",
            4,
            MAX_SPLITS,
            None,
            key=clearable(f"splits-{key}", settings.splits),
            placeholder="None: five folds",
            help=TERMS["splits"].help,
        )
        seed = st.number_input("Seed", 0, MAX_SEED, settings.seed, key=f"seed-{key}", help=TERMS["seed"].help)
        counted = st.toggle(
            "Count dominant accounts", settings.outliers == "count", f"outliers-{key}", TERMS["outliers"].help
        )
    outliers: Literal["exclude", "count"] = "count" if counted else "exclude"
    return Settings(
        imputation, learner, t0 or "auto", horizon, imputer, splits or None, forests, seed, outliers
    )


def show_glossary() -> None:
    with st.expander("What the names mean"), st.grid(2, min_column_width=300):
        for kind, terms in [("imputation", IMPUTATION_NAMES), ("learner", LEARNER_NAMES)]:
            lines = [f"- **{term.glossed}.** {term.help}" for term in terms.values()]
            st.markdown("\n".join([f"**{TERMS[kind].glossed}**", *lines]))


def _names(
    term: Term, known: Mapping[str, Term], chosen: tuple[str, ...], key: str, more: DeltaGenerator
) -> tuple[str, ...]:
    """The one that gives the advice, then those to compare with it, which are asked for in `more`."""
    names = list(known)

    def label(name: str) -> str:
        return known[name].glossed

    field = st.container(gap="xxsmall")
    first = field.selectbox(
        term.glossed, names, names.index(chosen[0]), label, key=f"{term.label}-{key}", help=term.help
    )
    field.caption(known[first].help)
    others = more.multiselect(
        f"{term.label}s to compare with it",
        [name for name in names if name != first],
        [name for name in chosen[1:] if name != first],
        label,
        key=f"others-{term.label}-{first}-{key}",
        placeholder="Nothing else",
        wrap=True,
    )
    return (first, *others)


def _periods(term: Term, chosen: int | None, most: int, default: str, key: str) -> int | None:
    options = [None, *range(1, most + 1)]
    return st.selectbox(
        term.glossed,
        options,
        options.index(chosen) if chosen in options else 0,
        lambda count: default if count is None else str(count),
        key=f"{term.label}-{most}-{key}",
        help=term.help,
    )
