"""Project format 2, key by key. Keys may be added, but never renamed or given another meaning."""

from datetime import date
from typing import Any, get_args

from surrogate_core.analysis.analysis import Analysis
from surrogate_core.analysis.results import Failure, MethodResult, OfferResults, Outliers
from surrogate_core.domain.campaign import Campaign, Enrolment, Reconciliation, Tally
from surrogate_core.domain.choices import (
    Arms,
    Choices,
    DesignChoices,
    FileFormats,
    Formats,
    HistoryChoices,
    OrderColumns,
    OrderRules,
    Roles,
    SubscriptionChoices,
)
from surrogate_core.domain.cohorts import Customers, Experiment, History
from surrogate_core.domain.design import Design
from surrogate_core.domain.finding import Evidence, Finding, Level, Point
from surrogate_core.domain.money import Recorded
from surrogate_core.domain.segments import Segments
from surrogate_core.domain.settings import IMPUTATIONS, LEARNERS, Method, Settings
from surrogate_core.domain.subscribers import Subscribers
from surrogate_core.estimation.results import Scored, Window
from surrogate_core.inference.dr_scores import DRScores
from surrogate_core.inference.intervals import EffectScores
from surrogate_core.policy.economics import Economics
from surrogate_core.project.audience import Draws, ExportedAudience
from surrogate_core.project.description import Files
from surrogate_core.project.formats.schema import (
    FLAG,
    FLAGS,
    FRAME,
    IDS,
    MATRICES,
    MATRIX,
    NAME,
    NAMES,
    NUMBER,
    NUMBERS,
    TEXT,
    WHOLE,
    WHOLES,
    Entry,
    array,
    checked,
    one_or_several,
    optional,
    record,
    scalar,
    several,
)
from surrogate_core.project.project import Pin, Project, ScoredList, UnsavedImputer, imputer_name


def _imputer(node: Any) -> Any:
    return node if isinstance(node, str) else UnsavedImputer(TEXT.read(node["custom"]))


FILES = record(
    Files,
    experiment=NAME,
    history=NAME,
    orders=NAME,
    assignments=NAME,
    data_from=NAME,
    score=NAME,
    score_all=FLAG,
    database=NAME,
)
FORMATS = record(Formats, decimal=NAME, date_order=NAME, blank_periods=NAME, sheets=NAMES)
ROLES = record(
    Roles,
    customer=NAME,
    treatment=NAME,
    outcomes=NAMES,
    period=NAME,
    start=NAME,
    covariates=NAMES,
    categorical=NAMES,
    ignore=NAMES,
    propensity=NAME,
    coupons_used=NAME,
    current_rule=NAME,
    lifetime=NAME,
    true_effect=NAME,
    in_money=optional(FLAG),
    discount=NAME,
    margin=NAME,
    cost=NAME,
)
ORDER_COLUMNS = record(
    OrderColumns,
    customer=NAME,
    time=NAME,
    clock=NAME,
    id=NAME,
    amount=NAME,
    quantity=NAME,
    status=NAME,
    cancelled=NAME,
    refunded=NAME,
    currency=NAME,
    tax=NAME,
    shipping=NAME,
    subtotal=NAME,
    parent=NAME,
    discount=NAME,
    code=NAME,
    ignore=NAMES,
)
SUBSCRIPTION_CHOICES = record(
    SubscriptionChoices,
    customer=NAME,
    start=NAME,
    end=NAME,
    price=NAME,
    interval=NAME,
    trial_end=NAME,
    price_per=NAME,
    price_unit=NAME,
    overlaps=NAME,
)
DAY = Entry(lambda node: str(date.fromisoformat(node)))
SUBSCRIBERS = record(
    Subscribers,
    audience=checked(("new", "existing", "former", "prospects").__contains__),
    choices=SUBSCRIPTION_CHOICES,
    start_column=TEXT,
    end_columns=NAMES,
    price_column=NAME,
    price=NAME,
    first_start=DAY,
    last_start=DAY,
    last_day=DAY,
)
CHOICES = record(
    Choices,
    subscriptions=SUBSCRIPTION_CHOICES,
    roles=ROLES,
    arms=record(
        Arms,
        control=optional(scalar(str, int, bool)),
        treated=optional(one_or_several(scalar(str, int, bool))),
    ),
    design=record(
        DesignChoices,
        cluster=NAME,
        waves=NAME,
        planned_share=optional(NUMBER),
        lower_is_better=optional(FLAG),
        timing=NAMES,
        rule_order=NAME,
    ),
    formats=FORMATS,
    file_formats=record(
        FileFormats, experiment=FORMATS, history=FORMATS, orders=FORMATS, assignments=FORMATS, score=FORMATS
    ),
    history=record(HistoryChoices, customer=NAME, outcomes=NAMES, period=NAME, units=NAME),
    order_columns=ORDER_COLUMNS,
    order_rules=record(
        OrderRules,
        start=NAME,
        period_length=TEXT,
        measure=TEXT,
        horizon=optional(WHOLE),
        audience=NAME,
        trigger_order=NAME,
        refunded_orders=TEXT,
        cancelled_orders=TEXT,
        failed_orders=TEXT,
        exclude_statuses=NAMES,
        amount_per=NAME,
        log_end=NAME,
        history_cutoff=NAME,
        lookback_days=optional(WHOLE),
        status_meanings=NAMES,
        one_order_per=NAME,
        tax_and_shipping=NAME,
        amount_unit=NAME,
        log_zone=NAME,
        start_zone=NAME,
        start_from=NAME,
        unlisted_customers=NAME,
    ),
)
SETTINGS = record(
    Settings,
    imputation=NAMES,
    learner=NAMES,
    t0=scalar(str, int),
    horizon=optional(WHOLE),
    imputer=Entry(
        _imputer, lambda value: value if isinstance(value, str) else {"custom": imputer_name(value)}
    ),
    splits=optional(WHOLE),
    forests=TEXT,
    seed=WHOLE,
    outliers=TEXT,
)
ECONOMICS = record(
    Economics,
    order_value=optional(NUMBER),
    margin=NUMBER,
    cost=one_or_several(NUMBER),
    discount=one_or_several(NUMBER),
    coupons_per_customer=optional(NUMBER),
    coupon_amount=one_or_several(NUMBER),
    offer_periods=optional(WHOLE),
    amounts=NAME,
    yearly_rate=NUMBER,
    period_unit=NAME,
    currency=NAME,
    offer_name=NAME,
    budget=optional(NUMBER),
    max_share=NUMBER,
    rule=TEXT,
)

RECORDED = record(
    Recorded,
    margin=optional(NUMBERS),
    cost=optional(NUMBERS),
    margin_column=NAME,
    cost_column=NAME,
    discounts=optional(NUMBERS),
    first_order=optional(NUMBERS),
    after_discount=optional(FLAG),
    currency=NAME,
)
EXPERIMENT = record(
    Experiment,
    ids=IDS,
    covariates=FRAME,
    treated=FLAGS,
    outcomes=MATRIX,
    in_money=FLAG,
    propensity=optional(NUMBERS),
    coupons_used=optional(NUMBERS),
    current_rule=optional(array("bfiu")),
    lifetime=optional(NUMBERS),
    true_effect=optional(NUMBERS),
    source=TEXT,
    dates=NAMES,
    order_value=optional(NUMBER),
    design=record(
        Design,
        cluster=optional(IDS),
        stratum=optional(IDS),
        planned_share=optional(NUMBER),
        other_arms=WHOLE,
        cluster_column=NAME,
        stratum_columns=NAMES,
    ),
    lower_is_better=FLAG,
    outcome_name=NAME,
    numbered=FLAG,
    money=RECORDED,
    period_length=NAME,
    launch=NAME,
    subscribers=optional(SUBSCRIBERS),
    offers=NAMES,
    offer=optional(WHOLES),
)
HISTORY = optional(
    record(
        History,
        covariates=FRAME,
        outcomes=MATRIX,
        lifetime=optional(NUMBERS),
        source=TEXT,
        derived=FLAG,
        usual_horizon=optional(WHOLE),
    )
)
TALLY = record(Tally, reason=TEXT, used=FLAG, rows=WHOLE, orders=WHOLE, amount=NUMBER)
ENROLMENT = record(
    Enrolment,
    new_customers=FLAG,
    trigger_excluded=FLAG,
    delay=WHOLE,
    whole_days=FLAG,
    in_utc=FLAG,
    export=NAME,
    first_start=NAME,
    last_start=NAME,
    start_column=NAME,
    start_zone=NAME,
    log_zone=NAME,
    log_begin=NAME,
    ends_midday=FLAG,
    log_end=NAME,
    traits=NAMES,
)
CAMPAIGN = record(
    Campaign,
    experiment=EXPERIMENT,
    history=HISTORY,
    reconciliation=optional(record(Reconciliation, rows_read=WHOLE, tallies=several(TALLY))),
    notes=NAMES,
    choices=CHOICES,
    enrolment=optional(ENROLMENT),
    segments=several(record(Segments, column=TEXT, labels=NAMES, codes=WHOLES)),
)

METHOD = record(Method, imputation=checked(IMPUTATIONS.__contains__), learner=checked(LEARNERS.__contains__))
DR_SCORES = record(
    DRScores,
    effect=record(
        EffectScores,
        central=MATRIX,
        half_gap=optional(MATRIX),
        bootstrap_draws=optional(MATRICES),
        pooling=optional(MATRIX),
        cluster=optional(WHOLES),
        freedom=optional(NUMBER),
    ),
    total=NUMBERS,
    untreated=NUMBERS,
    propensity=NUMBERS,
    spending=optional(MATRIX),
    horizon=WHOLE,
    periods_used=WHOLE,
    matured_share=NUMBER,
)
RESULT = record(
    MethodResult,
    method=METHOD,
    scores=MATRIX,
    effects=MATRIX,
    priorities=MATRIX,
    probe_effects=MATRICES,
    instability=NUMBER,
)
POINT = record(Point, series=TEXT, label=TEXT, value=NUMBER, low=optional(NUMBER), high=optional(NUMBER))
EVIDENCE = record(
    Evidence,
    kind=checked(("bars", "lines").__contains__),
    label_axis=TEXT,
    value_axis=TEXT,
    points=several(POINT),
    guide=optional(NUMBER),
)
FINDING = record(
    Finding,
    code=TEXT,
    level=checked(get_args(Level).__contains__),
    title=TEXT,
    message=TEXT,
    advice=TEXT,
    evidence=optional(EVIDENCE),
    withholds=FLAG,
)
ANALYSIS = record(
    Analysis,
    experiment=EXPERIMENT,
    history=HISTORY,
    settings=SETTINGS,
    t0=WHOLE,
    windows=several(record(Window, t0=WHOLE, forecast_share=NUMBER, weight=NUMBER)),
    dr_scores=DR_SCORES,
    fold=WHOLES,
    tie_break=WHOLES,
    covariates_used=NAMES,
    results=several(RESULT),
    failures=several(record(Failure, method=METHOD, reason=TEXT)),
    findings=several(FINDING),
    outliers=optional(record(Outliers, ids=IDS, rows=WHOLES)),
    known_then=optional(DR_SCORES),
    offers=several(record(OfferResults, dr_scores=DR_SCORES, results=several(RESULT), spending=MATRIX)),
)
SCORED = record(
    Scored,
    method=METHOD,
    ids=IDS,
    scores=MATRIX,
    effects=MATRIX,
    spending=optional(MATRIX),
    money=RECORDED,
    tie_break=WHOLES,
)
CUSTOMERS = record(Customers, ids=IDS, covariates=FRAME, notes=NAMES, money=RECORDED)
SCORED_LIST = record(
    ScoredList, customers=CUSTOMERS, scored=SCORED, source=TEXT, notes=NAMES, files=FILES, whole_log=FLAG
)
PINS = several(record(Pin, name=TEXT, economics=ECONOMICS))
AUDIENCE = record(
    ExportedAudience,
    effect=NUMBERS,
    economics=ECONOMICS,
    holdout=NUMBER,
    target=optional(FLAGS),
    offer=optional(WHOLES),
    inherited=optional(record(Draws, ids=IDS, values=NUMBERS)),
    holdout_key=NAME,
)

PROJECT = record(
    Project,
    files=FILES,
    choices=CHOICES,
    settings=SETTINGS,
    economics=ECONOMICS,
    holdout=NUMBER,
    holdout_key=NAME,
    campaign=CAMPAIGN,
    analysis=optional(ANALYSIS),
    sweep=several(ANALYSIS),
    pins=PINS,
    customers=optional(CUSTOMERS),
    scored=optional(SCORED),
    audience=optional(AUDIENCE).of("exported"),
    lists=several(SCORED_LIST),
)
