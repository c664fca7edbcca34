"""The usual names of each role's column."""

from surrogate_core.domain.choices import MONEY_ROLES, SPECIAL_ROLES, Roles

CUSTOMER_NAMES = (
    *("customer_id", "user_id", "client_id", "cust_id", "member_id", "subscriber_id", "account_id"),
    *("contact_id", "visitor_id", "user_pseudo_id", "customer_number", "customer_no"),
)
OTHER_CUSTOMER_NAMES = ("customer", "email", "customer_email", "email_address", "user")
TREATMENT_NAMES = (
    *("treatment", "treated", "is_treated", "treat", "arm", "variant", "variation", "variation_id"),
    *("assignment", "treatment_group", "test_group", "experiment_group", "ab_group"),
)
START_NAMES = (
    *("start", "start_date", "start_time", "started_at", "assigned_at", "assigned_on", "assigned"),
    *("assignment_date", "enrolled_at", "enrolled", "enrolment_date", "enrollment_date", "sent_at"),
    *(
        "send_date",
        "campaign_start",
        "timestamp",
        "treatment_date",
        "sent_on",
        "sent_date",
        "startdatum",
        "date",
    ),
)
GROUP_NAMES = ("group", "segment", "cohort", "condition", "cell", "bucket", "campaign", "offer", "gruppe")
OUTCOME_NAMES = (
    *("outcome", "value", "y", "response", "visit", "visits", "visited", "conversion", "conversions"),
    *("converted", "purchase", "purchases", "purchased", "orders", "spend", "revenue", "sales", "amount"),
    "profit",
)
# These are as often last year's as the campaign's.
EITHER_SIDE = ("visits", "purchases", "orders", "spend", "revenue", "sales", "amount", "profit", "value")
RESPONSE_NAMES = ("opened", "clicked", "redeemed", "coupon_used", "churned", "unsubscribed", "outcome")
PERIOD_NAMES = (
    *("period", "week", "month", "day", "period_number", "week_number", "month_number"),
    *("periode", "woche", "monat", "semaine", "mois", "semana", "mes"),
)
MANY_VALUES = 50


def taken_columns(roles: Roles) -> set[str | None]:
    special = (getattr(roles, role) for role in SPECIAL_ROLES + MONEY_ROLES)
    return {
        roles.customer,
        roles.treatment,
        roles.period,
        roles.start,
        *roles.outcomes,
        *roles.ignore,
        *roles.signal_columns,
        *roles.guardrail_columns,
        *special,
    }
