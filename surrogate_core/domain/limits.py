"""How large an input may be. Past a limit the file is refused before memory runs out."""

from dataclasses import dataclass

from surrogate_core.domain.errors import InputError


class LimitError(InputError):
    pass


@dataclass(frozen=True)
class Limit:
    most: int
    unit: str
    remedy: str

    def check(self, count: int, source: str) -> None:
        if count > self.most:
            raise LimitError(f"{source}: more than the limit of {self.most:,} {self.unit}. {self.remedy}")


_EXPORT_LESS = "Export fewer columns or a shorter span of time."

BYTES = Limit(2_000_000_000, "bytes", _EXPORT_LESS)
UNPACKED_BYTES = Limit(2_000_000_000, "bytes once unpacked", _EXPORT_LESS)
WORKBOOK_BYTES = Limit(500_000_000, "bytes in an unpacked workbook", "Save the sheet as CSV.")
ROWS = Limit(50_000_000, "rows", _EXPORT_LESS)
COLUMNS = Limit(2_000, "columns", "Remove the columns that the analysis does not need.")
CELLS = Limit(300_000_000, "cells", _EXPORT_LESS)
OFFERS = Limit(12, "offers", "Choose fewer, or join those that are alike.")
GUARDRAILS = Limit(8, "guardrails", "Name fewer, or add up those that are alike.")
SIGNALS = Limit(50, "signals", "Name fewer.")
SIGNAL_CELLS = Limit(300_000_000, "counts of events", "Name fewer signals, or use longer periods.")
EVENT_NAMES = Limit(1_000, "event names", "Choose the column that says what kind of event a row is.")
PERIODS = Limit(400, "periods", "Use longer periods or a shorter horizon.")
PAST = Limit(50, "past campaigns", "Give the latest, or those most like the test.")
PAST_CUSTOMERS = Limit(3_000_000, "customers in past campaigns", "Give fewer, or a random sample of each.")
