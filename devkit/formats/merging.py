"""One table for a sequence from the predictions on each of its videos."""

from collections.abc import Sequence

import numpy as np

from devkit.formats.manifest import Manifest
from devkit.formats.samples import Video, rig_of
from devkit.geometry.boxes2d import Boxes2D
from devkit.geometry.boxes3d import Boxes3D
from devkit.geometry.grouping import frames_and_classes
from devkit.geometry.identities import connect, reconcile
from devkit.geometry.overlap import near_pairs, paired_iou
from devkit.geometry.rig import PANORAMA
from devkit.metrics.assignment import best_matching
from devkit.metrics.pairs import Pairs
from devkit.panorama.boxes import merge_detections
from devkit.panorama.tiles import join_seam

_SAME_SOLID = 0.1  # Two people hardly share any volume, so this much means one.


def merge_solids(views: Sequence[Boxes3D]) -> Boxes3D:
    """Of the boxes that two views have for one object, the one with the better score stays."""
    boxes = Boxes3D.concatenate(views)
    view = np.repeat(np.arange(len(views)), list(map(len, views)))
    kinds, kind = np.unique(frames_and_classes(boxes), return_inverse=True)
    order = np.argsort(kind, kind="stable")
    boxes, view, kind = boxes[order], view[order], kind[order]
    if len(views) == 1 or not len(boxes):
        return boxes
    ranked = boxes.replace(frame=kind)
    rows, columns = near_pairs(ranked, ranked)
    rows, columns = (side[view[rows] < view[columns]] for side in (rows, columns))
    overlap = paired_iou(ranked, ranked, rows, columns)
    pairs = Pairs(len(kinds), kind, kind, rows, columns, overlap**4).where(overlap > _SAME_SOLID)
    linked, between = np.zeros(len(pairs.label), bool), view[pairs.label] * 99 + view[pairs.result]
    for two_views in np.unique(between):
        linked[between == two_views] = best_matching(pairs.where(between == two_views))
    group = connect(len(boxes), pairs.label[linked], pairs.result[linked])
    track_id, group = reconcile(boxes, view, group)
    ranking = np.argsort(-boxes.require("score"), kind="stable")
    best = ranking[np.unique(group[ranking], return_index=True)[1]]
    return boxes.replace(track_id=track_id)[np.sort(best)]


def merge_images(manifest: Manifest, videos: Sequence[Video], tables: Sequence[Boxes2D]) -> Boxes2D:
    """Boxes on the panorama; or in the only camera's image, for a dataset without a panorama."""
    first, cameras = videos[0], [video.camera for video in videos]
    if first.tiling:
        return first.tiling.merge(tables)
    if PANORAMA in cameras:
        boxes, width = tables[cameras.index(PANORAMA)], videos[cameras.index(PANORAMA)].size[0]
        # A model that was taught one box for each person has fewer pieces than neighbours there.
        is_split = manifest.format == "yolo" or manifest.options.get("seam") == "split"
        return join_seam(boxes, width, iou=0.5 if is_split else 0.95)
    if first.clip.rig is not None and manifest.rigs[first.clip.rig].panorama:
        panorama = rig_of(manifest, first.clip).camera(PANORAMA)
        return merge_detections(panorama, dict(zip(cameras, tables, strict=True)))
    if len(videos) == 1:
        return tables[0]
    named = (
        table.with_attributes(camera=[camera] * len(table))
        for camera, table in zip(cameras, tables, strict=True)
    )
    return Boxes2D.concatenate(named)
