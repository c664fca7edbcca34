"""How an audience goes out."""

from dataclasses import dataclass

from surrogate_core.domain.errors import InputError

CRMS = ("klaviyo", "braze", "google")
INCLUDABLE = ("running-test", "unlike")


@dataclass(frozen=True)
class Delivery:
    """The CRM that gets the recipients, what it knows them by, and who may be among them after all."""

    crm: str | None = None
    contact: str | None = None
    """The column, in any of the user's files, with each customer's address or phone number."""
    include: tuple[str, ...] = ()
    """Those who are left out by default and are to be sent to all the same."""

    def __post_init__(self) -> None:
        for name, given, options in [("crm", [self.crm], CRMS), ("include", self.include, INCLUDABLE)]:
            for value in given:
                if value is not None and value not in options:
                    raise InputError(f"{name} is {value!r}; it must be one of: {', '.join(options)}.")

    @property
    def needs_contacts(self) -> bool:
        return self.contact is not None or self.crm in ("klaviyo", "google")


BY_ID = Delivery()
