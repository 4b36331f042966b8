"""The benchmarks, and the rules by which they are scored. docs/argoverse.md explains them."""

import math
from dataclasses import dataclass

TRACKING, DETECTION, FORECASTING = "argoverse-track", "argoverse-det", "argoverse-forecast"

BENCHMARKS = {
    TRACKING: "skips the frames and logs that have no results, pools the ids of all logs, and "
    "charges 180° for a reversed heading",
    DETECTION: "averages in the classes that have no labels, and gives a class without detections "
    "an AOE of 1, not π",
    FORECASTING: "takes DAC from the first K guesses at full length, not from those it scores",
}
"""Each, with what its official code does differently."""


@dataclass(frozen=True, kw_only=True)
class Protocol:
    """A set of rules. The defaults are the corrected ones.

    Attributes:
        name: As shown beside the scores.
        match_distance: A tracked box matches if its centre is less than so many metres away.
        min_range: Tracked boxes count only beyond so many metres, to score a ring such as 30–100 m.
        skips_omitted_frames: A frame without a file of tracking results is not scored.
        pools_ids: Tracks of different logs are one track if they have the same id.
        tells_front_from_back: MOTP_O runs to 180°, not 90°.
        trades_matches: Fewer, closer matches may be preferred to the most that there can be.
        averages_absent_classes: A detection class without labels scores 0 and is averaged in.
        undetected_aoe: The AOE of a class that has no detections at all.
        dac_as_given: DAC takes the first K guesses whole, whatever their probabilities.
    """

    name: str
    match_distance: float = 2.0
    min_range: float = 0.0
    skips_omitted_frames: bool = False
    pools_ids: bool = False
    tells_front_from_back: bool = False
    trades_matches: bool = False
    averages_absent_classes: bool = False
    undetected_aoe: float = math.pi
    dac_as_given: bool = False


CORRECTED = Protocol(name="corrected")
OFFICIAL = Protocol(
    name="official",
    skips_omitted_frames=True,
    pools_ids=True,
    tells_front_from_back=True,
    trades_matches=True,
    averages_absent_classes=True,
    undetected_aoe=1.0,
    dac_as_given=True,
)
PAPER = Protocol(name="paper", match_distance=2.25)
PROTOCOLS = {protocol.name: protocol for protocol in (CORRECTED, OFFICIAL, PAPER)}
