"""Jointed figures that walk in circles or stand and talk."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from devkit.geometry import rotation
from devkit.geometry.arrays import Floats
from devkit.synthetic.solids import Solids, ball, capsule, group, moved

_HEIGHT = 1.81  # Of the figure as drawn here, before it is scaled.
_STRIDE = 1.3  # Metres for two steps.
_SHOE = 0.05  # Radius.
_SIDES = {"left": 1, "right": -1}


class Outfit(NamedTuple):
    """Colours as 0xRRGGBB, and the cut."""

    top: int
    trousers: int
    skin: int
    hair: int
    long_sleeves: bool = False
    long_hair: bool = False
    backpack: int | None = None


class Pose(NamedTuple):
    """A person at one moment, in the scene's frame.

    Attributes:
        person: Who it is.
        position: (3,) metres; the spot on the ground below them.
        heading: Radians, counter-clockwise from +x.
        joints: (3,) metres by name, such as "left knee".
        solids: The body, as one group.
    """

    person: "Person"
    position: Floats
    heading: float
    joints: dict[str, Floats]
    solids: Solids


@dataclass(frozen=True, kw_only=True)
class Person:
    """Someone on a circle, who walks along it or stands and faces its centre.

    Attributes:
        track_id: Their number.
        party: A number shared by those who are together.
        center: (3,) metres; the circle's centre, on the ground.
        radius: Metres.
        angle: Radians round the circle at time zero.
        turn_rate: Radians a second round the circle, counter-clockwise; zero to stand.
        phase: Radians into the gait at time zero.
        height: Metres.
        outfit: What they look like.
    """

    track_id: int
    party: int
    center: Floats
    radius: float
    angle: float
    turn_rate: float
    phase: float
    height: float
    outfit: Outfit

    @property
    def size(self) -> Floats:
        """(3,) length, width and height in metres of a box that holds every pose."""
        return np.multiply(self.height, [0.62 if self.turn_rate else 0.42, 0.34, 1])

    def pose(self, seconds: float) -> Pose:
        """Where and how they stand at a time."""
        angle, scale = self.angle + self.turn_rate * seconds, self.height / _HEIGHT
        position = self.center + self.radius * np.array([np.cos(angle), np.sin(angle), 0])
        if self.turn_rate:
            heading = angle + np.copysign(np.pi / 2, self.turn_rate)
            strides = abs(self.turn_rate) * self.radius * seconds / (_STRIDE * scale)
            joints = _skeleton(self.phase + 2 * np.pi * strides, swing=1, gesture=0)
        else:
            heading = angle + np.pi
            joints = _skeleton(0, swing=0, gesture=0.8 + 0.6 * np.sin(self.phase + 2 * seconds))
        axes = scale * rotation.from_angles(heading)
        limbs = [group(moved(limb, axes, position)) for limb in _dress(joints, self.outfit)]
        placed = {name: position + axes @ joint for name, joint in joints.items()}
        return Pose(self, position, float(heading), placed, group(*limbs))


def _skeleton(phase: float, swing: float, gesture: float) -> dict[str, Floats]:
    """Joints in body axes. Limbs `swing` with the gait; `gesture` bends the right arm (radians)."""

    def hang(joint: Floats, length: float, forwards: float, outwards: float = 0) -> Floats:
        return joint + np.multiply(length, [np.sin(forwards), outwards, -np.cos(forwards)])

    joints = {
        "head": np.array([0.02, 0, 1.67]),
        "center shoulder": np.array([0, 0, 1.45]),
        "center hip": np.array([0, 0, 0.93]),
    }
    for name, side in _SIDES.items():
        reach, lift = swing * side * np.sin(phase), swing * max(side * np.cos(phase + 0.3), 0) ** 2
        thigh, arm = 0.33 * reach + 0.22 * lift, -0.4 * reach
        shin = thigh - 0.85 * lift
        hip, shoulder = np.array([0, 0.085 * side, 0.93]), np.array([0, 0.185 * side, 1.43])
        knee, elbow = hang(hip, 0.44, thigh), hang(shoulder, 0.29, arm, 0.14 * side)
        joints |= {
            f"{name} eye": joints["head"] + (0.088, 0.038 * side, 0.008),
            f"{name} shoulder": shoulder,
            f"{name} elbow": elbow,
            f"{name} wrist": hang(elbow, 0.26, 1.3 * arm + 0.3 + gesture * (side < 0)),
            f"{name} hip": hip,
            f"{name} knee": knee,
            f"{name} foot": (foot := hang(knee, 0.44, shin)),
            f"{name} toe": hang(foot, 0.13, shin + np.pi / 2),
        }
    drop = min(joint[2] for joint in joints.values()) - _SHOE  # One foot is always down.
    return {name: joint - (0, 0, drop) for name, joint in joints.items()}


def _dress(joints: dict[str, Floats], outfit: Outfit) -> list[Solids]:
    """Capsules round a skeleton: each arm, each leg, the head and the trunk."""
    head, neck, pelvis = joints["head"], joints["center shoulder"], joints["center hip"]
    crown = head + np.array([-0.02, 0, 0.022])
    nape = crown - ((0.09, 0, 0.14) if outfit.long_hair else (0.02, 0, 0.03))
    face = [
        capsule(head, head + np.array([0.012, 0, -0.04]), 0.097, outfit.skin),
        ball(head + np.array([0.1, 0, -0.022]), 0.018, outfit.skin),
        capsule(crown, nape, 0.106, outfit.hair),
        capsule(neck, head, 0.048, outfit.skin),
    ]
    trunk = [capsule(joints["left shoulder"], joints["right shoulder"], 0.06, outfit.top)]
    if outfit.backpack is not None:
        trunk += [capsule(neck - (0.13, 0, 0.14), neck - (0.14, 0, 0.32), 0.12, outfit.backpack)]
    limbs = []
    for name, side in _SIDES.items():
        eye, shoulder, elbow, wrist, hip, knee, foot, toe = (
            joints[f"{name} {joint}"]
            for joint in ("eye", "shoulder", "elbow", "wrist", "hip", "knee", "foot", "toe")
        )
        chest, waist = neck - (0, -0.06 * side, 0.08), pelvis - (0, -0.05 * side, -0.08)
        face += [ball(eye, 0.013, 0x201A18)]
        trunk += [capsule(chest, waist, 0.122, outfit.top)]
        arm = [
            capsule(shoulder, elbow, 0.052, outfit.top),
            capsule(elbow, wrist, 0.04, outfit.top if outfit.long_sleeves else outfit.skin),
            ball(wrist + 0.15 * (wrist - elbow), 0.044, outfit.skin),
        ]
        leg = [
            capsule(hip, knee, 0.074, outfit.trousers),
            capsule(knee, foot + 0.15 * (knee - foot), 0.063, outfit.trousers),
            capsule(foot, toe, _SHOE, 0xF2F0EA),
        ]
        limbs += [arm, leg]
    return [np.concatenate(parts) for parts in (*limbs, face, trunk)]
