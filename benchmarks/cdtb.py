"""Scoring a tracker on a dataset of CDTB's size, aligning depth, and matching stereo."""

from pathlib import Path

import cv2
import numpy as np

from benchmarks.inputs import SHARED
from benchmarks.measure import DEVKIT, duration, faster, process, show, side_by_side
from devkit.datasets.cdtb.lines import Regions
from devkit.depth.aligner import DepthAligner
from devkit.depth.stereo import StereoMatcher
from devkit.formats.vot import Trajectory, encode_results
from devkit.synthetic import cdtb
from devkit.synthetic.solids import group
from tests.rgbd import flying_pixels, kinect, middlebury_figures, pinhole, write_files

_TAGS = (
    *("out-of-frame", "full-occlusion", "partial-occlusion", "out-of-plane", "similar-objects"),
    *("deformable", "reflective-target", "dark-scene", "fast-motion", "size-change"),
    *("aspect-change", "depth-change", "unassigned"),
)


def write_workspace(root: Path, sequences: int = 80, frames: int = 101_956) -> Path:
    """Seeded ground truth with all 13 tags, and one noisy tracker's results."""
    rng, names = np.random.default_rng(0), [f"sequence_{n:02d}" for n in range(sequences)]
    write_files(root, {"sequences/list.txt": "\n".join(names)})
    for name, rows in zip(names, np.array_split(range(frames), sequences), strict=True):
        truth = rng.uniform([0, 0, 30, 30], [700, 300, 200, 200], (len(rows), 4))
        found = Regions((truth + rng.normal(0, 6, truth.shape)).round(6))
        truth[rows % 560 > 500] = np.nan
        folder = root / "sequences" / name
        description = f"name={name}\nfps=30\nformat=default\nchannels.color=color/%08d.jpg\n"
        write_files(folder, {"sequence": f"{description}length={len(rows)}\nwidth=960\nheight=540"})
        np.savetxt(folder / "groundtruth.txt", truth, "%.5g", ",")
        for tag in _TAGS:
            np.savetxt(folder / f"{tag}.tag", rng.random(len(rows)) < 0.2, "%d")
        trajectory = Trajectory(found, rng.random(len(rows)).round(6))
        write_files(root / "results/noisy", encode_results(name, trajectory))
    return root


def beside_opencv(what: str, aligner: DepthAligner, depth: np.ndarray) -> None:
    """`cv2.registerDepth` needs OpenCV 5. It is given no lens distortion: its fastest case."""
    source, target = aligner.depth_camera, aligner.color_camera
    pose = (target.camera_from_ego @ source.camera_from_ego.inverse()).as_matrix()
    metres, size = depth.astype(np.float32), (target.width, target.height)

    def register() -> np.ndarray:
        return cv2.registerDepth(source.intrinsics, target.intrinsics, None, pose, metres, size)

    faster(f"{what}, beside cv2.registerDepth", *side_by_side(lambda: aligner(metres), register))
    ours, theirs = np.mean(aligner(metres) > 0), np.mean(register() > 0)
    show("  pixels filled", f"{ours:.1%} against {theirs:.1%}")


def run(scratch: Path) -> None:
    root = write_workspace(scratch)
    for title, options in ("official", ["--protocol", "official"]), ("both protocols", []):
        command = process(*DEVKIT, "eval", "cdtb", root, root / "results", *options, rounds=5)
        show(f"devkit eval cdtb, 101,956 frames, {title}", duration(command.seconds))

    # A Kinect v2's cameras, looking along the ego frame's x.
    forward = 2 * np.pi / 3 / np.sqrt(3) * np.array([-1, 1, -1])
    source = pinhole(512, 424, 365, (0, -0.052, 0), forward, distortion=(0.09, -0.27, 0, 0, 0.1))
    aligner = DepthAligner(source, pinhole(1920, 1080, 1067, turn=forward))
    scene = group(cdtb.walker(1), cdtb.scenery())
    depth, exact = cdtb.trace_depth(scene, source), cdtb.trace_depth(scene, aligner.color_camera)
    beside_opencv("Ray-traced scene to 1080p", aligner, depth)
    show("  median error", f"{np.nanmedian(np.abs(aligner(depth) - exact)) * 1000:.3f} mm")
    beside_opencv("A wall that fills the view", aligner, np.full(depth.shape, 2.0))

    if not (SHARED / "samples/cdtb").exists():
        print("  (the real Kinect and Middlebury pairs are not at hand)")
        return
    source, target, depth, theirs = kinect(SHARED)
    beside_opencv("Real Kinect frame to 1080p", aligner := DepthAligner(source, target), depth)
    ours = aligner(depth)
    difference = np.abs(ours - theirs)
    show("  within 20 mm of libfreenect2", f"{np.mean(difference[difference >= 0] <= 0.02):.1%}")
    show(
        "  pixels for each 100 of libfreenect2's",
        f"{100 * np.sum(ours > 0) / np.sum(theirs > 0):.1f}",
    )
    show("  flying pixels", str(flying_pixels(aligner, depth, ours)))
    found, wrong, median = middlebury_figures(SHARED, StereoMatcher)
    show(
        "Middlebury: found; off by over 2 px; median error",
        f"{found:.1%}; {wrong:.1%}; {median:.3f} px",
    )
