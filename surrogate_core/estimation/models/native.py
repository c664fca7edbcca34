"""LightGBM, whose wheels need a library from the system. Import it from here, so that a lack is explained."""

import sys

from surrogate_core.domain.errors import SurrogateError, lacks_memory

_REMEDIES = {
    "darwin": "Install OpenMP with `brew install libomp`",
    "win32": "Install Microsoft's Visual C++ Redistributable (x64)",
}

try:
    import lightgbm as lightgbm
except OSError as error:
    if lacks_memory(error):
        raise
    _remedy = _REMEDIES.get(sys.platform, "Install OpenMP, on Debian or Ubuntu with `apt install libgomp1`")
    raise SurrogateError(
        f"LightGBM, which fits the models, needs a library that this computer lacks. {_remedy}, and start "
        f"again. The system said: {' '.join(str(error).split())[:300]}"
    ) from None
