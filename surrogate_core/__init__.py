"""Find out whom to treat so that long-term profit rises, from a campaign's first weeks.

The names are listed in `__init__.pyi`. They load on first use, so that importing the package does not wait
for scikit-learn or plotly.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
