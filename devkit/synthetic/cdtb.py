"""Someone who walks round a kiosk on the plaza, as an RGB-D camera would record it."""

import functools
import os
from dataclasses import replace
from pathlib import Path

import msgspec
import numpy as np
import yaml

from devkit.datasets.cdtb import attributes
from devkit.datasets.cdtb.lines import Regions
from devkit.depth.images import pixel_rays
from devkit.formats.vot import Trajectory, encode_results
from devkit.geometry.arrays import Floats, Mask
from devkit.geometry.camera import PinholeCamera
from devkit.geometry.distortion import Distortion
from devkit.geometry.rig import Rig
from devkit.geometry.transform import EGO, OPTICAL_FROM_BODY, Transform
from devkit.io.calibration import RigRecord
from devkit.io.depth import encode_depth
from devkit.io.images import encode_image
from devkit.io.journal import Files, Outcome, Output, Step
from devkit.io.runner import Runner
from devkit.synthetic import plaza
from devkit.synthetic.raycast import cast
from devkit.synthetic.sensors import Viewpoint
from devkit.synthetic.solids import Solids, box, group

SEQUENCE = "plaza_walk"

COLOR_CAMERA = PinholeCamera(
    width=384,
    height=216,
    camera_from_ego=Transform(OPTICAL_FROM_BODY, np.zeros(3), target="color", source=EGO),
    fx=260,
    fy=260,
    cx=191.5,
    cy=107.5,
)
DEPTH_CAMERA = PinholeCamera(
    width=256,
    height=160,
    camera_from_ego=Transform(
        OPTICAL_FROM_BODY, np.array([-0.075, 0, 0]), target="depth", source=EGO
    ),
    fx=165,
    fy=165,
    cx=129,
    cy=78,
    distortion=Distortion(k1=0.09, k2=-0.05),
)

_FRAMES, _FRAME_RATE = 60, 5
_FARTHEST = 20  # Metres that the sensor reaches.
_FOLDER = f"sequences/{SEQUENCE}"


def write_cdtb(folder: str | os.PathLike[str], *, runner: Runner | None = None) -> Path:
    """Write a VOT workspace that holds one sequence, `SEQUENCE`, and return its folder.

    The target hides behind the kiosk, and later leaves the view. `results` has two made-up
    trackers, and `unaligned` has the first frame as the two cameras record it, with their rig.
    """
    output = Output.at(folder, "synthetic")
    _viewpoint()  # Fill the cache first, or each thread would trace the scenery.
    steps = [Step(f"rgbd/{n}", functools.partial(_write_frame, n)) for n in range(1, _FRAMES + 1)]
    facts = [done.facts for done in output.run(steps, runner, title="Rendering", total=_FRAMES)]
    output.do(Step("rgbd-labels", functools.partial(_write_labels, np.array(facts, float))))
    output.do(Step("unaligned", _write_unaligned))
    return output.path


@functools.cache
def scenery() -> Solids:
    """The plaza with the kiosk."""
    walls = box((4.4, -1.3, plaza.GROUND), (5.4, -0.1, 1.3), 0x2F6B46)
    roof = box((4.2, -1.5, 1.3), (5.6, 0.1, 1.45), 0xF4EEE2)
    return group(walls, roof, plaza.scenery())


def walker(number: int) -> Solids:
    """The target in a frame."""
    center = np.array([5.2, -1.5, plaza.GROUND])
    person = replace(plaza.crowd(0)[0], center=center, radius=2.4, angle=2.4, turn_rate=-0.5)
    return person.pose((number - 1) / _FRAME_RATE).solids


def trace_depth(scene: Solids, camera: PinholeCamera) -> Floats:
    """(H, W) exact metres along the camera's axis; NaN beyond the sensor's reach."""
    rays = pixel_rays(camera)
    distance = cast(scene, camera.camera_from_ego.inverse().translation, rays).distance
    depth = distance.reshape(rays.shape[:2]) / np.linalg.norm(rays, axis=-1)
    return np.where(depth < _FARTHEST, depth, np.nan)


@functools.cache
def _viewpoint() -> tuple[Viewpoint, Floats]:
    return Viewpoint(COLOR_CAMERA, scenery(), plaza.GROUND), trace_depth(scenery(), COLOR_CAMERA)


def _write_frame(number: int, files: Files) -> Outcome:
    """The facts are the visible box, its median depth, and the pixels that show and are hidden."""
    (viewpoint, backdrop), figure = _viewpoint(), walker(number)
    alone = trace_depth(figure, COLOR_CAMERA)
    depth, is_hidden = np.fmin(alone, backdrop), alone > backdrop
    image = viewpoint.photograph([figure])
    files.write(f"{_FOLDER}/color/{number:08d}.jpg", encode_image(image, "jpg"))
    files.write(f"{_FOLDER}/depth/{number:08d}.png", encode_depth(depth))
    v, u = np.nonzero(alone == depth)
    if not len(v):
        return Outcome(facts=[*[None] * 5, 0, int(is_hidden.sum())])
    xywh = np.array([u.min(), v.min(), np.ptp(u) + 1, np.ptp(v) + 1])
    metres = attributes.median_depth(depth, xywh)
    return Outcome(facts=[*xywh.tolist(), metres, len(v), int(is_hidden.sum())])


def _write_labels(facts: Floats, files: Files) -> Outcome:
    xywh, (metres, shown, hidden) = facts[:, :4], facts[:, 4:].T
    tags: dict[str, Mask] = {
        "full-occlusion": (shown == 0) & (hidden > 0),
        "out-of-frame": shown + hidden == 0,
        "partial-occlusion": (shown > 0) & (hidden > 0.1 * shown),
        **attributes.from_boxes(xywh),
        "depth-change": attributes.changes(metres),
    }
    tags["unassigned"] = ~np.any(list(tags.values()), axis=0)
    for name, values in {
        "groundtruth.txt": xywh,
        **{f"{t}.tag": m for t, m in tags.items()},
    }.items():
        with files.open(f"{_FOLDER}/{name}") as file:
            np.savetxt(file, values, "%g", ",")
    channels = "channels.color=color/%08d.jpg\nchannels.depth=depth/%08d.png\n"
    description = f"name={SEQUENCE}\nfps={_FRAME_RATE}\nformat=default\n{channels}"
    files.write(f"{_FOLDER}/sequence", description.encode())
    files.write("sequences/list.txt", f"{SEQUENCE}\n".encode())
    for tracker, trajectory in _made_up_results(xywh).items():
        for name, data in encode_results(SEQUENCE, trajectory).items():
            files.write(f"results/{tracker}/{name}", data)
    return Outcome()


def _made_up_results(truth: Floats) -> dict[str, Trajectory]:
    """One tracker finds the target again. The other stays where it first lost it."""
    rng, is_absent = np.random.default_rng(0), np.isnan(truth[:, 0])
    xywh = (truth + rng.normal(0, 0.05, truth.shape) * truth[:, [2, 3, 2, 3]]).round(1)
    stuck, lost = xywh.copy(), is_absent.argmax()
    stuck[lost:] = xywh[lost - 1]
    confidence = rng.uniform(0.5, 1, len(truth))
    return {
        "long-term": Trajectory(Regions(xywh), (confidence - 0.4 * is_absent).round(3)),
        "short-term": Trajectory(Regions(stuck), confidence.round(3)),
    }


def _write_unaligned(files: Files) -> Outcome:
    figure = walker(1)
    depth = trace_depth(group(figure, scenery()), DEPTH_CAMERA)
    image = _viewpoint()[0].photograph([figure])
    files.write("unaligned/depth/00000001.png", encode_depth(depth))
    files.write("unaligned/color/00000001.jpg", encode_image(image, "jpg"))
    rig = RigRecord.of(Rig({"depth": DEPTH_CAMERA, "color": COLOR_CAMERA}, {}))
    text = yaml.safe_dump(msgspec.to_builtins(rig), sort_keys=False, default_flow_style=None)
    files.write("unaligned/rig.yaml", text.encode())
    return Outcome()
