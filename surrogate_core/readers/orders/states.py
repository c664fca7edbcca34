"""What can become of an order."""

from enum import IntEnum

BLANK = -1
"""In place of a customer, an order id or a status."""


class State(IntEnum):
    """Why an order does not count, if it does not."""

    COUNTED = 0
    REFUNDED = 1
    CANCELLED = 2
    FAILED = 3
    EXCLUDED_STATUS = 4
    REFUND_ROW = 5
    NO_AMOUNT = 6
    NO_DATE = 7
    NO_CUSTOMER = 8
    STRAY_DATE = 9
