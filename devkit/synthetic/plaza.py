"""A sunny square round the origin, and the people in it."""

import functools
from typing import TypeAlias

import numpy as np

from devkit.geometry import rotation
from devkit.geometry.arrays import Floats
from devkit.synthetic.people import Outfit, Person
from devkit.synthetic.solids import Solids, ball, box, capsule, group, moved

_Pair: TypeAlias = tuple[float, float]

GROUND = -0.93
"""Height of the paving in metres."""

_WALLS = (0xF0D9B0, 0xD98A68, 0xF5EBDC, 0xE8BC72, 0xC9D3C8, 0xE5AE98)
_LEAVES = (0x4F8A3C, 0x64A044, 0x7DB250, 0x5A9448)
_STONE, _GLASS, _ROOF, _IRON, _WOOD = 0xF4EEE2, 0x3F5C78, 0xB0563C, 0x30383E, 0x7A563A

_OUTFITS = (
    Outfit(0xE23B32, 0x27324F, 0xF0C3A0, 0x4A2E1C, long_sleeves=True),
    Outfit(0x1F6FD0, 0xC9B58C, 0x8A5636, 0x1C1614, backpack=0xF08A24),
    Outfit(0xF7C623, 0x35588C, 0xE8B48C, 0x8C3A1A, long_hair=True),
    Outfit(0x14A89C, 0x2B2B30, 0xC68A5E, 0x201814, long_hair=True),
    Outfit(0xF47C20, 0x4A5560, 0xF3CDB0, 0xC9A050),
    Outfit(0x8347B8, 0xD8D4CC, 0x6E442A, 0x151212, long_sleeves=True, long_hair=True),
    Outfit(0xF4F4F0, 0x3F6AA6, 0xD9A074, 0x2A1E16, backpack=0x2F6B46),
    Outfit(0x2E9440, 0x5A4030, 0xF0C3A0, 0xB8B8B8, long_sleeves=True),
    Outfit(0xF06FA8, 0x20242C, 0xF3CDB0, 0xE0BC68, long_hair=True),
    Outfit(0x23283A, 0x8C9096, 0xB87A50, 0x1C1614, long_sleeves=True, backpack=0xC8302C),
    Outfit(0x7CC8F0, 0x7A2C34, 0x8A5636, 0x151212),
    Outfit(0xA8D030, 0x1F3A5C, 0xE8B48C, 0x5C3A20, long_sleeves=True),
)

# The circles keep apart, and those who share one go round at one rate, so nobody ever collides.
# Centre in metres, radians a second, and each party's places as (radius, degrees at time zero).
_CIRCLES: tuple[tuple[_Pair, float, list[list[_Pair]]], ...] = (
    ((0, 0), 0.34, [[(3.2, 178)], [(3.2, 66)], [(3.2, -17)]]),  # The first is behind the origin.
    ((6.9, 0.2), 0.55, [[(1.6, 136), (2.4, 136)]]),
    ((1.9, -4.7), 0.0, [[(0.75, 35), (0.75, 185), (0.75, 290)]]),
    ((-4.4, 5.2), -0.55, [[(2.3, 262)]]),
    ((-4.2, -5.2), 0.6, [[(2.2, 45)]]),
    ((0, 0), -0.13, [[(10.5, 69.5)], [(10.5, -90)]]),  # The first starts half hidden.
)


def crowd(seed: int) -> list[Person]:
    """Twelve people. The seed picks their clothes, heights and steps, but not their routes."""
    parties = [(center, rate, party) for center, rate, shared in _CIRCLES for party in shared]
    rng = np.random.default_rng(seed)
    outfits = rng.permutation(len(_OUTFITS))
    people: list[Person] = []
    for number, (center, turn_rate, party) in enumerate(parties, 1):
        for radius, degrees in party:
            person = Person(
                track_id=len(people) + 1,
                party=number,
                center=np.array([*center, GROUND]),
                radius=radius,
                angle=np.radians(degrees),
                turn_rate=turn_rate,
                phase=rng.uniform(0, 2 * np.pi),
                height=rng.uniform(1.62, 1.88),
                outfit=_OUTFITS[outfits[len(people)]],
            )
            people.append(person)
    return people


@functools.cache
def scenery() -> Solids:
    """Paving and, from 13 m outwards, lamps, trees and four rows of houses."""
    rng = np.random.default_rng(3)
    paving = box((-45, -45, GROUND - 1), (45, 45, GROUND), 0xD9CDBB, tile=0.6)
    return group(paving, *(_side(quarter_turns, rng) for quarter_turns in range(4)))


def _side(quarter_turns: int, rng: np.random.Generator) -> Solids:
    """One side of the square: built along x = constant, then turned into place."""
    houses = [house(left, rng) for left in (-27, -16.2, -5.4, 5.4, 16.2)]
    trees = [tree(np.array([rng.uniform(17, 20), y, 0]), rng) for y in (-14, -5, 9)]
    side = group(group(*houses), group(*trees), lamp(14, -7.5), lamp(14, 2.5))
    axes = rotation.from_angles(quarter_turns * np.pi / 2).round()
    return moved(side, axes, (0, 0, GROUND))


def house(left: float, rng: np.random.Generator) -> Solids:
    """A dark core behind piers and beams, whose gaps make an arcade and windows."""
    front, right, wall = rng.uniform(27, 29), left + 10.8, int(rng.choice(_WALLS))
    floors = 3.0 + 2.5 * np.arange(rng.integers(2, 4))
    eaves, back = floors[-1] + 0.9, front + 8

    def across(depth: float, bottom: float, top: float, color: int) -> Solids:
        return box((front + depth, left, bottom), (back, right, top), color)

    piers = np.linspace(left + 0.4, right - 0.4, rng.integers(5, 8))
    return group(
        box((front + 2, left + 0.1, 0), (back, right - 0.1, 3), 0x6B5648),
        box((front + 0.25, left + 0.1, 3), (back, right - 0.1, eaves), _GLASS),
        across(-0.15, 2.8, 3.05, _STONE),
        *(across(0.02, z, z + 0.95, wall) for z in floors),
        across(-0.25, eaves, eaves + 0.2, _STONE),
        *(across(step - 0.5, eaves + 0.2, eaves + 0.5 + step / 2, _ROOF) for step in (0, 0.8, 1.6)),
        *(box((front, y - 0.41, 0), (front + 0.7, y + 0.41, eaves), wall) for y in piers),
    )


def tree(foot: Floats, rng: np.random.Generator) -> Solids:
    """A trunk under a crown of leaves."""
    crown = foot + np.array([0, 0, rng.uniform(3.4, 4.2)])
    outwards = rng.normal(size=(48, 3))
    outwards /= np.linalg.norm(outwards, axis=1, keepdims=True)
    tufts = [
        ball(center, rng.uniform(0.35, 0.65), int(rng.choice(_LEAVES)))
        for center in crown + outwards[np.argsort(outwards[:, 2])] * (1.3, 1.3, 1.1)
    ]
    return group(
        box(foot - (1.3, 1.3, 0), foot + np.array([1.3, 1.3, 0.45]), _STONE),
        box(foot - (1.1, 1.1, 0), foot + np.array([1.1, 1.1, 0.75]), _LEAVES[0]),
        capsule(foot, crown, 0.14, _WOOD),
        ball(crown, 1.15, _LEAVES[0]),
        *(group(*tufts[at : at + 8]) for at in range(0, len(tufts), 8)),
    )


def lamp(x: float, y: float) -> Solids:
    """A street lamp."""
    return group(
        capsule((x, y, 0), (x, y, 0.7), 0.09, _IRON),
        capsule((x, y, 0), (x, y, 3.5), 0.045, _IRON),
        ball((x, y, 3.6), 0.22, 0xFFFAE8),
    )
