"""A result in sentences. They speak of association, and are left out where the evidence is weak."""

import math
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from rfshap.analysis.clock import lag_text
from rfshap.analysis.comparison import Change
from rfshap.analysis.result import CLEAR, BestSet, Effect, Result, Share
from rfshap.errors import listing

Shape = Literal["up", "down", "peak", "dip", "category", "stand-in", "joint", "unclear"]
ASSOCIATION = "These are associations in past data, not proof of cause. Try a change on the plant before relying on it."


@dataclass(frozen=True, eq=False)
class Sentence:
    player: str
    shape: Shape
    text: str
    effect: Effect | None = None
    """The curve that the sentence describes."""
    output: int = 0
    span: tuple[float, ...] = ()
    """For a peak or dip, the range in which the curve is near it."""


def label(result: Result, name: str) -> str:
    return result.details.labels.get(name, name)


def title(result: Result, name: str) -> str:
    unit = result.details.units.get(name)
    return f"{label(result, name)} ({unit})" if unit else label(result, name)


def outcome(result: Result, output: int) -> str:
    """What a prediction measures, for an axis."""
    classes = result.details.axis.levels
    return (
        f"Chance that {label(result, result.target)} is {classes[output]}" if classes else title(result, result.target)
    )


def rounded(value: float, span: float) -> str:
    """With just the digits that tell apart values across `span`."""
    if not span or not math.isfinite(span) or not 1e-6 < abs(span) < 1e12:
        return f"{value:.4g}"
    decimals = 1 - math.floor(math.log10(abs(span)))
    return f"{round(value, decimals) + 0.0:,.{max(decimals, 0)}f}"


def difference(result: Result, amount: float) -> str:
    """A change of the target. A change of a percentage or a chance is in points."""
    unit = result.details.units.get(result.target, "")
    if result.details.axis.levels:
        amount, unit = 100 * amount, "%"
    return f"{rounded(abs(amount), amount)} {'points' if unit.startswith('%') else unit}".strip()


def headline(result: Result) -> str:
    target, share = label(result, result.target), max(result.explained, 0)
    if result.details.weak:
        return f"These tags explain little of {target}: {share:.0%} of its variation on unseen data."
    shown = f"{share:.0%}" if share < 0.995 else "over 99%"
    return f"These tags explain {shown} of the variation in {target} on unseen data."


def standing_line(result: Result) -> str:
    """How many tags are clear drivers, and whether one leads."""
    drivers, first = result.drivers, result.shares[0]
    if not drivers:
        return "No single tag is a clear driver. The Importance page gives the reason for each."
    verb = "is a clear driver" if len(drivers) == 1 else "are clear drivers"
    count = f"{len(drivers)} of {len(result.players)} tags {verb}."
    if len(drivers) == 1 or first.verdict != CLEAR:
        return count
    if first.tied_with_next:
        return (
            f"{count} {label(result, first.name)} and {label(result, result.shares[1].name)} lead, too close to rank."
        )
    return f"{count} {label(result, first.name)} leads."


def enough_set(result: Result) -> BestSet:
    """The fewest tags that give 95% of what all of them add."""
    floor, sets = result.pooled(result.baseline), result.details.best_sets
    return next((each for each in sets if each.score - floor >= 0.95 * (result.explained - floor)), sets[-1])


def enough_line(result: Result) -> str:
    floor, everyone, best = result.pooled(result.baseline), len(result.players), enough_set(result)
    gain = result.explained - floor
    if result.details.weak or gain <= 0 or len(best.players) == everyone:
        return "No smaller set stands out."
    names, share = ", ".join(label(result, name) for name in best.players), (best.score - floor) / gain
    subject = "One tag gives" if len(best.players) == 1 else f"These {len(best.players)} tags give"
    return f"{subject} {f'{share:.0%} of what' if share < 1 else 'as much as'} all {everyone} do: {names}."


def change_headline(result: Result, change: Change, output: int) -> str:
    first, second = (" to ".join(str(end).replace("T", " ")[:16] for end in period) for period in change.periods)
    total, left = (change.after - change.before)[output], change.unexplained[output]
    text = (
        f"{outcome(result, output) if result.details.axis.levels else label(result, result.target)} was "
        f"{difference(result, total)} {'higher' if total > 0 else 'lower'} in the second period ({second}) than in the "
        f"first ({first})."
    )
    name, part = max(change.parts.items(), key=lambda item: item[1][output] * total)
    if new := [label(result, moved.name) for moved in change.movements if moved.outside > 0.1]:
        return (
            f"{text} {listing(new)} went beyond anything in the other rows. The model cannot know what that does, so "
            "the cause may lie in the unexplained bar."
        )
    if result.details.weak or abs(left) > 0.75 * abs(total) or part[output] * total <= 0:
        return f"{text} These tags do not account for that."
    doubt = "" if name in result.drivers else ", which is not a clear driver overall"
    return f"{text} The largest part, {difference(result, part[output])}, goes with {label(result, name)}{doubt}."


def ties(result: Result) -> list[list[str]]:
    """Runs of neighbours in the ranking that cannot be told apart, where one of them is a clear driver."""
    runs: list[list[Share]] = [[]]
    for share in result.shares:
        runs[-1].append(share)
        if not share.tied_with_next:
            runs.append([])
    return [[share.name for share in run] for run in runs if len(run) > 1 and any(s.verdict == CLEAR for s in run)]


def trust_notes(result: Result) -> list[str]:
    """What a table of measures must be read with."""
    details, lines = result.details, []
    if details.random_score is not None:
        lines.append(
            f"The held-out score is {result.explained:.2f}. A random split would claim {details.random_score:.2f}."
        )
    if details.series:
        lines.append("Permutation and Gini are still exposed to the leak between neighbouring rows.")
    runs = (listing((label(result, name) for name in names), most=8) for names in ties(result))
    return lines + [f"Neighbours in the ranking cannot be told apart among {names}." for names in runs]


def sentences(result: Result) -> list[Sentence]:
    """One for each clear driver."""
    return [_sentence(result, share) for share in result.shares if share.verdict == CLEAR]


def lag_at_limit(result: Result, effect: Effect) -> bool:
    """Whether a tag that matters got the longest lag that was tried, so that its dead time is unknown."""
    settings = result.details.settings
    matters = any(share.name == effect.player and share.value >= 0.01 for share in result.shares)
    return matters and effect.tag not in settings["lags"] and np.median(effect.lags) == settings["max_lag"]


def works_through_gaps(result: Result, share: Share) -> bool:
    """Whether a clear driver's share mostly comes from which rows lack its reading."""
    details = result.details
    columns = [at for at, effect in enumerate(details.effects) if effect.player == share.name]
    gaps, observed = np.isnan(details.sample[:, columns]).any(axis=1), details.sample_observed
    if share.verdict != CLEAR or gaps.all() or not gaps.any():
        return False
    targets = np.eye(len(details.axis.levels))[observed] if details.axis.levels else observed[:, None]
    between = gaps.var() * ((targets[gaps].mean(axis=0) - targets[~gaps].mean(axis=0)) ** 2).sum()
    return bool(between > targets.var(axis=0).sum() * max(share.value, share.alone) / 2)


def _stand_in(result: Result, share: Share, described: Sentence | None) -> Sentence:
    """No figure is given, because a forest spreads one effect over tags that move together."""
    name, sources = label(result, share.name), " and ".join(label(result, other) for other in share.stand_ins[:2])
    if not next(other.stand_ins for other in result.shares if other.name == share.stand_ins[0]):
        return Sentence(
            share.name, "stand-in", f"{name} adds nothing to the other tags, and may only stand in for {sources}."
        )
    text = f"{name} moves with {sources}, so the data cannot say which of them matters."
    if described and described.effect and described.shape in ("up", "down"):
        way = "higher" if described.shape == "up" else "lower"
        text += (
            f" {_subject(result, described.output)} is {way} when {label(result, described.effect.axis.name)} is "
            "higher."
        )
    return Sentence(share.name, "stand-in", text)


def _subject(result: Result, output: int) -> str:
    return f"The c{outcome(result, output)[1:]}" if result.details.axis.levels else label(result, result.target)


def _sentence(result: Result, share: Share) -> Sentence:
    name = label(result, share.name)
    effects = [effect for effect in result.details.effects if effect.player == share.name and len(effect.grid) > 1]
    effects.sort(key=lambda effect: -np.ptp(effect.local.mean(axis=0), axis=0).max())
    found = [sentence for effect in effects[:3] if (sentence := _describe(result, share, effect))]
    if works_through_gaps(result, share):
        return Sentence(share.name, "unclear", f"{name} matters largely through whether it has a reading.")
    if share.stand_ins:
        return _stand_in(result, share, next(iter(found), None))
    if found:
        lead = f"Of the {len(effects)} in {name}, these stand out. " if len(effects) > 1 else ""
        return replace(found[0], text=lead + " ".join(sentence.text for sentence in found))
    synergy = result.details.synergy[result.players.index(share.name)]
    if synergy.max() > share.value / 2 and share.alone < share.value / 2:
        partner = label(result, result.players[int(synergy.argmax())])
        return Sentence(
            share.name, "joint", f"{name} matters in combination with {partner}, with no one direction of its own."
        )
    return Sentence(share.name, "unclear", f"{name} matters, but the data show no simple direction.")


def _describe(result: Result, share: Share, effect: Effect) -> Sentence | None:
    # Local effects never ask the model about combinations that the plant did not run.
    means, classes = effect.local.mean(axis=0), result.details.axis.levels
    output = means.shape[1] - 1 if len(classes) <= 2 else int(np.ptp(means, axis=0).argmax())
    readings = result.details.sample[:, result.details.effects.index(effect)]
    low, high = np.nanquantile(np.append(readings, effect.grid), [0.05, 0.95], method="nearest")
    # A sentence quotes only values at which the plant usually runs.
    inner = ((effect.grid >= low) & (effect.grid <= high)) | bool(effect.axis.levels) | (len(effect.grid) == 2)
    if inner.sum() < 2:
        return None
    runs, grid = effect.local[:, inner, output], effect.axis.to_plant(effect.grid[inner])
    curve, spread = runs.mean(axis=0), 0.5 if classes else result.details.axis.scale
    swing = runs[:, curve.argmax()] - runs[:, curve.argmin()]
    # A curve too flat for the player's share hides an interaction, and its direction would mislead.
    if swing.min() <= 0 or swing.mean() < 2.5 * swing.std() or swing.mean() < 0.6 * spread * math.sqrt(share.value):
        return None
    subject = _subject(result, output)
    name = label(result, effect.axis.name)
    if effect.axis.levels:
        best, worst, gap = grid[curve.argmax()], grid[curve.argmin()], difference(result, np.ptp(curve))
        text = f"{subject} is highest when {name} is {best}, about {gap} above {worst}."
        return Sentence(share.name, "category", text, effect, output)
    if not (found := _shape(curve)):
        return None
    shape, first, last, end = found
    unit, width = result.details.units.get(effect.tag, ""), np.ptp(grid) / 1.5

    def at(*places: int) -> str:
        values = (rounded(grid[place], min(width, abs(grid[place]) or width)) for place in places)
        return f"{' to '.join(dict.fromkeys(values))} {unit}".strip()

    if shape in ("up", "down"):
        amount, way = difference(result, curve[-1] - curve[0]), "higher" if shape == "up" else "lower"
        text = f"{subject} is about {amount} {way} when {name} is {at(-1)} than when it is {at(0)}"
        return Sentence(share.name, shape, f"{text}{_delay(result, effect)}.", effect, output)
    extreme, way = ("highest", "above") if shape == "peak" else ("lowest", "below")
    amount = difference(result, curve[first : last + 1].mean() - curve[end])
    text = f"{subject} is {extreme} when {name} is {at(first, last)}, about {amount} {way} its level at {at(end)}"
    return Sentence(share.name, shape, f"{text}{_delay(result, effect)}.", effect, output, (grid[first], grid[last]))


def _shape(curve: np.ndarray) -> tuple[Shape, int, int, int] | None:
    """The shape; for a peak or dip also the first and last point near it, and the end that is furthest from it."""
    span, travel = np.ptp(curve), np.abs(np.diff(curve)).sum()
    shape: Shape
    for shape, signed in (("peak", curve), ("dip", -curve)):
        drops = signed.max() - signed[[0, -1]]
        if drops.min() > 0.3 * span and travel < 1.4 * drops.sum():
            near = np.flatnonzero(signed >= signed.max() - 0.12 * span)
            return shape, int(near[0]), int(near[-1]), -int(drops.argmax())
    if abs(curve[-1] - curve[0]) > 0.7 * span and travel < 1.7 * span:
        return "up" if curve[-1] > curve[0] else "down", 0, 0, 0
    return None


def _delay(result: Result, effect: Effect) -> str:
    low, usual, high = np.quantile(effect.lags, [0.1, 0.5, 0.9], method="nearest")
    if not low or high - low > max(1, usual / 2) or lag_at_limit(result, effect):
        return ""
    return f", with a delay of about {lag_text(usual, result.details.step_seconds)}"
