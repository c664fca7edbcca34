"""What a check must know to tell whether its finding bears on the verdict."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Context:
    t0: int
    t0_was_chosen: bool
    recommended: bool
    """The verdict comes from the recommended method."""
    chance_recorded: bool
    history_derived: bool
    seed: int
    period_noun: str

    @property
    def ranks_by_proxy_alone(self) -> bool:
        """Otherwise the observed total corrects the order of customers."""
        return not (self.recommended and self.t0_was_chosen)
