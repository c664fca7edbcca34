"""Find out whom to treat so that long-term profit rises, from a campaign's first weeks.

The names are listed in `__init__.pyi`. They load on first use, so that importing the package does not wait
for scikit-learn or plotly.
"""

from types import FunctionType

import lazy_loader

_load, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> object:
    """Return a public name. Each function checks the types of its arguments."""
    from surrogate_core.domain.arguments import checked

    found = _load(name)
    if isinstance(found, FunctionType) and (wrapped := checked(found)) is not found:
        # Pickle finds a function by its module and name.
        found, wrapped.__module__ = wrapped, __name__
    globals()[name] = found
    return found
