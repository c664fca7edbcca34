"""The upgrade from project format 2, of release 0.2.0. It is frozen, and knows none of today's classes."""

from hashlib import sha256
from typing import Any

import numpy as np

from surrogate_core.project.holdout import holdout_draws

Node = dict[str, Any]


def upgrade(old: Node) -> Node:
    """Return a project in format 3. Keys that are not named here are the same in both formats."""
    analysis, scored = old.get("analysis"), old.get("scored")
    experiment, audience = old["campaign"]["experiment"], old.get("audience")
    lists = [each["scored"] for each in old.get("lists", [])] + [scored] * bool(scored)
    old = _priced(old, experiment) | _with_holdout_key(old, analysis, audience)
    old |= {"audience": audience and _as_drawn(_priced(audience, experiment), analysis, lists)}
    return old | {
        **_decided(old, analysis, "economics"),
        "analysis": analysis and _analysis(analysis),
        "sweep": list(map(_analysis, old.get("sweep", []))),
        "scored": scored and _scored(scored),
        "lists": [each | {"scored": _scored(each["scored"])} for each in old.get("lists", [])],
        "audience": old.get("audience") and _audience(old["audience"], analysis, [scored] if scored else []),
    }


def upgrade_workspace(old: Node) -> Node:
    """Return a campaign that the dashboard's store kept, with its results in format 3."""
    if old["dataset"]:
        experiment = old["dataset"]["campaign"]["experiment"]
        old = _priced(old, experiment, "typed_economics") | {
            "description": _priced(old["description"], experiment),
            "graded": old["graded"] and _priced(old["graded"], old["graded"]["experiment"]),
        }
    if not (results := old["results"]):
        return old
    analysis, sweep, lists = results["analysis"], results["sweep"], results["lists"]
    scored = [each["scored"] for each in lists]
    said = old["description"] | _with_holdout_key(old["description"], analysis, results["exported"])
    audience = results["exported"] and _as_drawn(_priced(results["exported"], experiment), analysis, scored)
    return old | {
        **_decided(old, analysis, "typed_economics"),
        "description": said | _decided(said, analysis, "economics"),
        "results": results
        | {
            "analysis": _analysis(analysis),
            "sweep": sweep | {"points": list(map(_analysis, sweep["points"]))},
            "lists": [each | {"scored": _scored(each["scored"])} for each in lists],
            "exported": audience and _audience(audience, analysis, scored),
        },
    }


def _priced(old: Node, experiment: Node, key: str = "economics") -> Node:
    """Earlier releases set money against a count as if an order were worth 1, which must now be said."""
    economics, own = old.get(key, {}), experiment.get("money", {})
    known = experiment.get("in_money") or experiment.get("order_value")
    entered = (
        any(economics.get(name) for name in ("cost", "discount", "coupon_amount"))
        or economics.get("margin", 1) != 1
        or any(each is not None for each in (economics.get("budget"), own.get("margin"), own.get("cost")))
    )
    if entered and not known and economics.get("order_value") is None:
        old = old | {key: economics | {"order_value": 1.0}}
    return old | {"pins": [_priced(pin, experiment) for pin in old["pins"]]} if "pins" in old else old


def _table_key(analysis: Node) -> str:
    """The holdout key that release 0.2.0 gave a test without dates, from the arms of eight customers."""
    experiment = analysis["experiment"]
    draws = holdout_draws(experiment["ids"], "witnesses")
    few = np.argsort(draws)[:8]
    mark = str([*zip(draws[few].tolist(), experiment["treated"][few].tolist(), strict=True)])
    return sha256(f"{analysis['settings']['seed']} {mark}".encode()).hexdigest()[:12]


def _with_holdout_key(old: Node, analysis: Node | None, audience: Node | None) -> Node:
    """The key that was implied, where today's would differ. A key would end draws that were inherited."""
    settled = old.get("holdout_key") or (audience and audience.get("inherited"))
    if settled or analysis is None or analysis["experiment"].get("launch"):
        return {}
    return {"holdout_key": _table_key(analysis)}


def _as_drawn(audience: Node, analysis: Node | None, lists: list[Node]) -> Node:
    """The audience with its key, or else with the draws of those who inherited none."""
    inherited = audience.get("inherited")
    if not inherited or analysis is None or analysis["experiment"].get("launch"):
        return audience | _with_holdout_key(audience, analysis, audience)
    ids = np.concatenate([each["ids"] for each in (analysis["experiment"], *lists)])
    ids = np.array(sorted({*ids.tolist()} - {*inherited["ids"].tolist()}, key=str), dtype=ids.dtype)
    values = np.r_[inherited["values"], holdout_draws(ids, _table_key(analysis))]
    return audience | {"inherited": {"ids": np.r_[inherited["ids"], ids], "values": values}}


def _decided(old: Node, analysis: Node | None, key: str) -> Node:
    """Release 0.2.0 never advised waiting with a running test's list, so that list stands."""
    running = analysis and analysis["dr_scores"]["periods_used"] < analysis["dr_scores"]["horizon"]
    return {key: old.get(key, {}) | {"decide_now": True}} if running else {}


def _analysis(old: Node) -> Node:
    then = old.get("known_then")

    def results(each: Node) -> list[Node]:
        return [_result(result, old["fold"], old["dr_scores"], then) for result in each["results"]]

    return old | {
        "dr_scores": _dr_scores(old["dr_scores"]),
        "known_then": then and _dr_scores(then),
        "results": results(old),
        "offers": [
            each | {"dr_scores": _dr_scores(each["dr_scores"]), "results": results(each)}
            for each in old.get("offers", [])
        ],
    }


def _dr_scores(old: Node) -> Node:
    """A projection's scores lay halfway between the total so far and the surrogate index."""
    effect = old["effect"]
    values, half_gap, pooling = (
        None if (part := effect.get(key)) is None else part[:, 0]
        for key in ("central", "half_gap", "pooling")
    )
    scores = {key: effect.get(key) for key in ("cluster", "freedom")} | {"values": values, "pooling": pooling}
    if half_gap is None:
        return old | {"effect": scores}
    return old | {"effect": scores | {"values": values - half_gap}, "metrics": {"forecast": 2 * half_gap}}


def _result(old: Node, fold: np.ndarray, now: Node, then: Node | None) -> Node:
    learned_from = now if then is None or old["method"]["imputation"] == "long-term" else then
    return {
        "method": old["method"],
        "scores": old["scores"][:, 0],
        "predictions": _levelled(old["effects"][:, 0], fold),
        "priorities": old["priorities"][:, 0],
        "instability": old["instability"],
        "window": learned_from["periods_used"],
    }


def _levelled(effects: np.ndarray, fold: np.ndarray) -> np.ndarray:
    """Each fold's model had a level of its own."""
    place = np.unique(fold, return_inverse=True)[1]
    level = np.bincount(place, effects) / np.bincount(place)
    return effects - level[place] + effects.mean() if np.ptp(effects) else effects


def _scored(old: Node) -> Node:
    return old | {"predictions": old["effects"]}


def _audience(old: Node, analysis: Node | None, lists: list[Node]) -> Node:
    """The audience keeps the effects that it showed, unless those were projected anew on each opening."""
    saved, effects = old["effect"], None
    new = {key: part for key, part in old.items() if key != "effect"} | {"predictions": saved}
    new |= _decided(old, analysis, "economics")
    if analysis is None:
        return new
    for scored in lists:
        effects = scored["effects"] if np.array_equal(scored["effects"][:, 0], saved) else effects
    if effects is None and np.array_equal(analysis["results"][0]["effects"][:, 0], saved):
        new["predictions"] = _levelled(saved, analysis["fold"])
        effects = np.hstack([each["results"][0]["effects"] for each in analysis.get("offers") or [analysis]])
    finished = analysis["dr_scores"]["effect"].get("half_gap") is None
    return new | {"effects": effects if finished or old.get("inherited") else None}
