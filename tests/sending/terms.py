import numpy as np

from surrogate_core.analysis import whole
from surrogate_core.estimation.programs.compiling import compiled


def compare_terms(monkeypatch, covariates):
    """From now on, each model's steps must give what its fitted predictors give for these customers."""

    def compared(encoder, cate, spending):
        program, profiles = compiled(encoder, cate, spending), cate.profiles(encoder.encode(covariates))
        direct = cate.predict(profiles)
        expected = direct.scores, direct.effects, spending.predict(profiles)
        for found, wanted in zip(program.predict(covariates), expected, strict=True):
            # Rounding to single precision can move a rare customer across a threshold.
            assert (np.abs(found - wanted) <= 1e-5 * np.abs(wanted).max(axis=0)).mean() > 0.995
        return program

    monkeypatch.setattr(whole, "compiled", compared)
