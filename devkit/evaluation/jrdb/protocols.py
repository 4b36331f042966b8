"""The rules by which JRDB is scored. docs/scoring.md says what each one does to a score."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Protocol:
    """A set of rules. The defaults are the corrected ones.

    Attributes:
        name: As shown beside the scores.
        flat_panorama: Boxes do not wrap round the seam, and a label left of the image is dropped.
        mirrored_boxes: A 3D box's yaw is the file's rot_z, which mirrors its footprint.
        enclosing_height: Outside AP, 3D overlap uses the height that two boxes span, not the one
            they share, and orders the shared footprint's corners about the label's centre.
        recall_points: AP is the mean precision at recalls 1/40 to 1, or with 11 at 0, 0.1, ... 1.
        sampled_cutoffs: Each sampled score cut-off earns 1/40 of recall, whatever it adds.
        labels_in_file_order: An ignored label may take a counted label's detection.
        counts_placeholders: Rows that have a box in the other modality only are objects too.
        odd_empty_frames: OSPA's own values for empty and for perfect frames.
        ospa_weighs_scores: OSPA scales a detection's overlap by its score.
        ospa_counted_only: OSPA sees only the boxes that AP counts, rather than all in 2D and those
            within 5 m in 3D.
        motp_is_distance: MOTP and sMOTA sum 1 − IoU.
        punishes_hidden: A result on an occluded or truncated label is a false positive.
        unlimited_range: 3D tracking does not stop at 25 m.
        identity_at_half: The Identity metrics need an IoU of 0.5, whatever CLEAR needs.
        skips_empty_frames: A frame with no labels or no results interrupts no track.
        ospa2_over_span: OSPA(2) averages over all frames from two tracks' first to their last.
    """

    name: str
    flat_panorama: bool = False
    mirrored_boxes: bool = False
    enclosing_height: bool = False
    recall_points: int = 40
    sampled_cutoffs: bool = False
    labels_in_file_order: bool = False
    counts_placeholders: bool = False
    odd_empty_frames: bool = False
    ospa_weighs_scores: bool = True
    ospa_counted_only: bool = False
    motp_is_distance: bool = False
    punishes_hidden: bool = False
    unlimited_range: bool = False
    identity_at_half: bool = False
    skips_empty_frames: bool = False
    ospa2_over_span: bool = False


CORRECTED = Protocol(name="corrected")
OFFICIAL = Protocol(
    name="official",
    flat_panorama=True,
    mirrored_boxes=True,
    enclosing_height=True,
    sampled_cutoffs=True,
    labels_in_file_order=True,
    counts_placeholders=True,
    odd_empty_frames=True,
    motp_is_distance=True,
    punishes_hidden=True,
    unlimited_range=True,
    identity_at_half=True,
    skips_empty_frames=True,
)
PAPER = Protocol(
    name="paper",
    recall_points=11,
    ospa_weighs_scores=False,
    ospa_counted_only=True,
    ospa2_over_span=True,
)
PROTOCOLS = {protocol.name: protocol for protocol in (CORRECTED, OFFICIAL, PAPER)}
