"""JRDB's 54 sequences.

The validation split is the one that the official toolkit suggests. The tags are not official: the
training sequences' places are model-labelled, and robot motion follows the lists in
ericaweng/AgentFormer_PL, which have more moving sequences in the test split than the paper.
"""

from collections.abc import Iterable
from typing import NamedTuple

# Name, split, frames in the 2022 release, tags. The training download, then the test download.
_TABLE = """\
bytes-cafe-2019-02-07_0                     train  1726  indoor   stationary
clark-center-2019-02-28_0                   train   578  outdoor  moving
clark-center-2019-02-28_1                   val    1439  outdoor  moving
clark-center-intersection-2019-02-28_0      train  1007  outdoor  moving
cubberly-auditorium-2019-04-22_0            train  1296  indoor   moving
forbes-cafe-2019-01-22_0                    train  1446  indoor   moving
gates-159-group-meeting-2019-04-03_0        train   862  indoor   moving
gates-ai-lab-2019-02-08_0                   val     465  indoor   stationary
gates-basement-elevators-2019-01-17_1       train  1009  indoor   stationary
gates-to-clark-2019-02-28_1                 train   724  outdoor  moving
hewlett-packard-intersection-2019-01-24_0   train  1728  outdoor  stationary
huang-2-2019-01-25_0                        val     872  indoor   moving
huang-basement-2019-01-25_0                 train  1154  indoor   moving
huang-lane-2019-02-12_0                     train   723  outdoor  stationary
jordan-hall-2019-04-22_0                    train  1522  indoor   stationary
memorial-court-2019-03-16_0                 train  1089  outdoor  moving
meyer-green-2019-03-16_0                    val     458  outdoor  moving
nvidia-aud-2019-04-18_0                     val    1012  indoor   moving
packard-poster-session-2019-03-20_0         train   716  indoor   moving
packard-poster-session-2019-03-20_1         train   851  indoor   stationary
packard-poster-session-2019-03-20_2         train  1371  indoor   stationary
stlc-111-2019-04-19_0                       train  1735  indoor   stationary
svl-meeting-gates-2-2019-04-08_0            train   866  indoor   stationary
svl-meeting-gates-2-2019-04-08_1            train   871  indoor   stationary
tressider-2019-03-16_0                      train   430  outdoor  stationary
tressider-2019-03-16_1                      val     503  outdoor  stationary
tressider-2019-04-26_2                      val    1440  indoor   moving
cubberly-auditorium-2019-04-22_1            test   1079  indoor   moving
discovery-walk-2019-02-28_0                 test    715  outdoor  moving
discovery-walk-2019-02-28_1                 test    789  outdoor  moving
food-trucks-2019-02-12_0                    test   1604  outdoor  stationary
gates-ai-lab-2019-04-17_0                   test   1222  indoor   moving
gates-basement-elevators-2019-01-17_0       test    638  indoor   stationary
gates-foyer-2019-01-17_0                    test   1663  indoor   moving
gates-to-clark-2019-02-28_0                 test    425  outdoor  moving
hewlett-class-2019-01-23_0                  test    791  indoor   stationary
hewlett-class-2019-01-23_1                  test    787  indoor   stationary
huang-2-2019-01-25_1                        test    569  indoor   moving
huang-intersection-2019-01-22_0             test   1659  outdoor  stationary
indoor-coupa-cafe-2019-02-06_0              test   1668  indoor   moving
lomita-serra-intersection-2019-01-30_0      test   1177  outdoor  stationary
meyer-green-2019-03-16_1                    test   1006  outdoor  moving
nvidia-aud-2019-01-25_0                     test   1227  indoor   moving
nvidia-aud-2019-04-18_1                     test    503  indoor   stationary
nvidia-aud-2019-04-18_2                     test    498  indoor   stationary
outdoor-coupa-cafe-2019-02-06_0             test   1651  outdoor  moving
quarry-road-2019-02-28_0                    test    434  outdoor  moving
serra-street-2019-01-30_0                   test   1399  outdoor  moving
stlc-111-2019-04-19_1                       test    498  indoor   moving
stlc-111-2019-04-19_2                       test    475  indoor   moving
tressider-2019-03-16_2                      test    642  outdoor  stationary
tressider-2019-04-26_0                      test   1222  indoor   moving
tressider-2019-04-26_1                      test   1661  indoor   stationary
tressider-2019-04-26_3                      test   1659  indoor   moving
"""


class Entry(NamedTuple):
    """What is known of a sequence without opening it. Its id is its row, counted from 0."""

    id: int
    split: str
    frames: int
    tags: frozenset[str]


CATALOGUE = {
    name: Entry(row, split, int(frames), frozenset(tags))
    for row, (name, split, frames, *tags) in enumerate(map(str.split, _TABLE.splitlines()))
}


def benchmark_number(name: str) -> str | None:
    """The name of a sequence's tracking file, such as "0007": its place in its download."""
    return f"{CATALOGUE[name].id % (len(CATALOGUE) // 2):04d}" if name in CATALOGUE else None


def release_of(name: str, frames: Iterable[int]) -> str | None:
    """The release, "2019" or "2022", in which a sequence ends as these frames do, if any.

    Only the training download is known to differ: in 2022 it lost its first two frames.
    """
    if (entry := CATALOGUE.get(name)) is None or entry.split == "test":
        return None
    return {entry.frames - 1: "2022", entry.frames + 1: "2019"}.get(max(frames, default=-1))
