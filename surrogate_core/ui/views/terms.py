"""Money that belongs to a plan, a send or a grade, and is typed in the same fields as the campaign's."""

from collections.abc import Callable
from typing import Any

from surrogate_core.domain.money import MoneyBasis
from surrogate_core.policy.economics import Economics
from surrogate_core.project.description import Description
from surrogate_core.ui.state.workspace import Workspace


class OwnTerms(Workspace):
    """Stands in for the workspace before its fields. Each change goes to `keep`, and none to the campaign."""

    def __init__(
        self,
        campaign: Workspace,
        purpose: str,
        terms: Description,
        basis: MoneyBasis,
        keep: Callable[[Description], None] = lambda terms: None,
    ) -> None:
        super().__init__(description=terms)
        self._revision, self._basis, self._keep = f"{purpose}-{campaign.revision}", basis, keep

    @property
    def revision(self) -> str:
        return self._revision

    @property
    def economics(self) -> Economics:
        return self.description.economics.with_order_value(self._basis)

    def edit(self, **parts: Any) -> None:
        before = self.description
        super().edit(**parts)
        if self.description != before:
            self._keep(self.description)
