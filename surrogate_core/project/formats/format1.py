"""Project format 1, from release 0.1.0, and its upgrade. It is frozen, and knows none of today's classes."""

from hashlib import sha256
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from surrogate_core.project.formats.tables import TableReader

_FILE_OPTIONS = ("experiment", "history", "orders", "assignments", "data-from", "score")
_NO_AUDIENCE = (
    "Release 0.1.0 saved this project without its audience. The one shown follows today's advice, and may "
    "differ from the list that was sent. Audit that list with its own targets.csv."
)


def read(root: Any, tables: TableReader) -> Any:
    """An object is `{type, id, fields}`, or `{type, same_as}` where it was written before."""
    seen: dict[int, Any] = {}

    def plain(node: Any) -> Any:
        if isinstance(node, list):
            return list(map(plain, node))
        if not isinstance(node, dict):
            return node
        if "same_as" in node:
            return seen[node["same_as"]]
        if node["type"] == "float":
            return float(node["value"])
        if node["type"] == "Regressor":
            return {"custom": node["name"]}
        if node["type"] == "ndarray":
            seen[node["id"]] = tables.array(node["table"], node["shape"])
        elif node["type"] == "DataFrame":
            seen[node["id"]] = tables.frame(node["table"], node["rows"])
        else:
            seen[node["id"]] = {name: plain(part) for name, part in node["fields"].items()}
        return seen[node["id"]]

    return plain(root)


def upgrade(old: dict[str, Any]) -> dict[str, Any]:
    """Keys that are not named here are the same in both formats."""
    campaign, analysis, scored = dict(old["campaign"]), old["analysis"], old["scored"]
    # The analyses share this object, and so get the order value too.
    campaign["experiment"]["order_value"] = campaign.pop("order_value")
    if analysis:
        campaign["notes"] = [*campaign["notes"], _NO_AUDIENCE]
    files = _files(old["input_arguments"])
    return {
        **{key: old[key] for key in ("settings", "economics", "holdout", "pins", "customers")},
        "files": files,
        "choices": campaign["choices"] if files and "data_from" not in files else {},
        "campaign": campaign,
        "analysis": analysis and _analysis(analysis),
        "sweep": list(map(_analysis, old["sweep"])),
        "scored": scored
        and _by_offer(
            _renamed(scored, lottery="tie_break"), score="scores", effect="effects", extra_coupons="spending"
        ),
        "audience": analysis and _audience(old),
    }


def _analysis(old: dict[str, Any]) -> dict[str, Any]:
    measured = _renamed(old["yardstick"], scores="effect")
    measured["effect"] = _by_offer(
        measured["effect"], central="", half_gap="", redraws="bootstrap_draws", pooling=""
    )
    # Its DR scores for coupons follow from the experiment's own column, so only the predictions are kept.
    coupons = measured.pop("coupons")
    measured["spending"] = coupons and coupons["expected"][:, None]
    results = [
        _by_offer(result, score="scores", effect="effects", priority="priorities", probe_effects="")
        for result in old["results"]
    ]
    return _renamed(old, yardstick="dr_scores", lottery="tie_break") | {
        "dr_scores": measured,
        "results": results,
    }


def _audience(old: dict[str, Any]) -> dict[str, Any]:
    """The audience was not stored, but each customer's holdout draw follows from what was."""
    analysis = old["analysis"]
    listed = old["scored"] or {
        "ids": analysis["experiment"]["ids"],
        "effect": analysis["results"][0]["effect"],
    }
    draws = _draws(listed["ids"], listed["effect"], analysis["settings"]["seed"])
    return {
        "effect": listed["effect"],
        "inherited": {"ids": listed["ids"], "values": draws},
        "economics": old["economics"],
        "holdout": old["holdout"],
    }


def _draws(ids: np.ndarray, effect: np.ndarray, seed: int) -> np.ndarray:
    """As release 0.1.0 drew them, from the id and the rounded effect."""
    secret = sha256(f"holdout {seed}".encode()).hexdigest()[:16]
    text = pd.Series(ids).astype("str").to_numpy(dtype=object)
    fraction, exponent = np.frexp(np.asarray(effect, dtype=float))
    effects = np.ldexp(fraction.round(3), exponent) + 0.0
    keys = pd.util.hash_array(text, hash_key=secret, categorize=False) ^ pd.util.hash_array(effects)
    return np.asarray(pd.util.hash_array(keys) / 2.0**64)


def _files(arguments: list[str]) -> dict[str, Any]:
    """From options written `--name value` or `--name=value`."""
    files: dict[str, Any] = {"score_all": True} if "--score-all" in arguments else {}
    for word, following in pairwise([*arguments, ""]):
        name, joined, value = word.removeprefix("--").partition("=")
        if word.startswith("--") and name in _FILE_OPTIONS:
            files[name.replace("-", "_")] = value if joined else following
    return files


def _renamed(old: dict[str, Any], **names: str) -> dict[str, Any]:
    return {names.get(key) or key: value for key, value in old.items()}


def _by_offer(old: dict[str, Any], **names: str) -> dict[str, Any]:
    """These arrays get an axis for the one offer, and the new name if one is given."""
    return _renamed(old | {key: old[key][..., None] for key in names if old[key] is not None}, **names)
