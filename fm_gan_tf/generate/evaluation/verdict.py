"""Which system is better, in words: the end of a comparison, and of a GAN's training."""

from collections.abc import Mapping
from typing import Any

from fm_gan_tf.generate.evaluation import display
from fm_gan_tf.metrics import curves
from fm_gan_tf.metrics.curves import Curve, Estimate, Plane


def by_fmd(systems: Mapping[str, display.Point]) -> list[str]:
    """Nothing, if FMD was not measured."""
    found = {}
    for name, point in systems.items():
        if "fmd" in point:
            found[name] = Estimate.among(point, "fmd")
    if not found:
        return []
    nearest, *others = sorted(found, key=lambda name: found[name].value)
    if others:
        lines = [f"By FMD, {nearest} is nearest to real text: {display.interval(found[nearest])}."]
    else:
        lines = [f"The FMD of {nearest} is {display.interval(found[nearest])}."]
    tied = [name for name in others if found[name].minus(found[nearest]).low <= 0]
    behind = [name for name in others if name not in tied]
    if tied:
        lines.append(f"Its lead over {_listed(tied)} may be chance.")
    if behind:
        lines.append(f"It is clearly ahead of {_listed(behind)}.")
    like_real = [name for name in found if found[name].low == 0]
    if like_real:
        lines.append(f"FMD cannot tell {_listed(like_real)} from real text.")
    elif others:
        lines.append("FMD tells every system from real text.")
    else:
        lines.append("That is clearly above real text's 0.")
    return lines


def in_plane(systems: Mapping[str, Curve], plane: Plane) -> list[str]:
    """Who beats whom, when quality and diversity both count."""
    measures = f"By {display.label(plane.quality)} and {display.label(plane.diversity)}"
    wins = {}
    for name in systems:
        wins[name] = [other for other in systems if _beats(systems[name], systems[other], plane)]
    lines = [f"{measures}, {name} beats {_listed(wins[name])}." for name in systems if wins[name]]

    beaten = set().union(*wins.values())
    unbeaten = [name for name in systems if name not in beaten]
    if len(unbeaten) > 1:
        lines.append(
            f"{measures}, there is no winner among {_listed(unbeaten)}: they trade quality for "
            "diversity, or differ only by chance."
        )
    return lines


def against_start(metrics: Mapping[str, Any]) -> str:
    """Of a GAN, from the metrics that its evaluation stored."""
    if "bleu_4_lead" not in metrics:
        return "Verdict: unclear, since its start could not be made exactly as diverse."
    finding = {
        "better": "better than",
        "worse": "worse than",
        "unclear": "not clearly better or worse than",
    }[metrics["verdict"]]
    lead = display.interval(Estimate.among(metrics, "bleu_4_lead"), "+.3f")
    text = f"Verdict: at equal diversity, it is {finding} its start by BLEU-4 ({lead})."
    if "fmd" not in metrics:
        return text
    own = Estimate.among(metrics, "fmd")
    start = Estimate.among(metrics, "matching_start_fmd")
    finding = {
        "better": "nearer to real text than",
        "worse": "further from real text than",
        "unclear": "not clearly nearer to real text or further than",
    }[judged(start.minus(own))]
    return f"{text}\nBy FMD, it is {finding} its start ({own.value:.4f} against {start.value:.4f})."


def judged(lead: Estimate) -> str:
    if lead.low > 0:
        return "better"
    if lead.high < 0:
        return "worse"
    return "unclear"


def _beats(first: Curve, second: Curve, plane: Plane) -> bool:
    """Whether the first is clearly better somewhere, and nowhere worse."""
    if first.is_point and second.is_point:
        quality = Estimate.of(plane.lead(first.quality, second.quality)[:, 0])
        diversity = Estimate.of((second.diversity - first.diversity)[:, 0])
        is_no_worse = quality.value >= 0 and diversity.value >= 0
        return is_no_worse and (quality.low > 0 or diversity.low > 0)
    if second.is_point:
        lead = curves.lead_over_point(first, second, plane)
        return lead is not None and lead.low > 0
    if first.is_point:
        lead = curves.lead_over_point(second, first, plane)
        return lead is not None and lead.high < 0
    winners = {winner for _, _, winner in curves.dominance(first, second, plane)}
    return 1 in winners and -1 not in winners


def _listed(names: list[str]) -> str:
    if len(names) == 1:
        return names[0]
    return f"{', '.join(names[:-1])} and {names[-1]}"
