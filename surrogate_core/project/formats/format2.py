"""The upgrade from project format 2, of release 0.2.0. It is frozen, and knows none of today's classes."""

from typing import Any

import numpy as np

Node = dict[str, Any]


def upgrade(old: Node) -> Node:
    """Return a project in format 3. Keys that are not named here are the same in both formats."""
    analysis, scored = old.get("analysis"), old.get("scored")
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
    if not (results := old["results"]):
        return old
    analysis, sweep, lists = results["analysis"], results["sweep"], results["lists"]
    scored = [each["scored"] for each in lists]
    return old | {
        **_decided(old, analysis, "typed_economics"),
        "description": old["description"] | _decided(old["description"], analysis, "economics"),
        "results": results
        | {
            "analysis": _analysis(analysis),
            "sweep": sweep | {"points": list(map(_analysis, sweep["points"]))},
            "lists": [each | {"scored": _scored(each["scored"])} for each in lists],
            "exported": results["exported"] and _audience(results["exported"], analysis, scored),
        },
    }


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
