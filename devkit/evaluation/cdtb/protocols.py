"""The rules by which CDTB is scored. docs/cdtb.md compares them."""

from dataclasses import dataclass, replace


@dataclass(frozen=True, kw_only=True)
class Protocol:
    """A set of rules. The defaults are the corrected ones: the paper's definition.

    Attributes:
        name: As shown beside the scores.
        whole_pixels: Boxes are rounded to pixels and clipped to the image.
        degenerate_overlap: With `whole_pixels`, the overlap of two regions that together span at
            most one row or column, as two absent ones do.
        scores_first_frame: The frame whose box the tracker was given counts too.
        absence_is_prediction: A frame without a box is a prediction if its confidence suffices.
        thresholds: How many thresholds are sampled; None for every distinct confidence.
        further_measures: Also give the paper's measures that the toolkit does not have.
    """

    name: str
    whole_pixels: bool = False
    degenerate_overlap: float = 0.0
    scores_first_frame: bool = False
    absence_is_prediction: bool = False
    thresholds: int | None = None
    further_measures: bool = True


CORRECTED = Protocol(name="corrected")
VOT_0_5 = Protocol(
    name="vot-0.5",
    whole_pixels=True,
    scores_first_frame=True,
    absence_is_prediction=True,
    thresholds=100,
    further_measures=False,
)
OFFICIAL = replace(VOT_0_5, name="official", degenerate_overlap=1.0)
PROTOCOLS = {protocol.name: protocol for protocol in (CORRECTED, OFFICIAL, VOT_0_5)}

OFFICIAL_FAULTS = (
    "scores the first frame, rounds and clips boxes, tries 100 thresholds, and gives an overlap "
    "of 1 where neither side has a box, so that its recall can exceed 1"
)
