import shutil

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import devkit
from devkit.datasets.argoverse.features import AgentFrames, map_features, social_features
from devkit.datasets.argoverse.maps import open_maps
from devkit.datasets.argoverse.scenarios import Scenarios, read_scenario, read_scenarios
from tests.argoverse_files import HEADER, write_maps, write_scenario

ROWS = [
    "315968203.75,007,OTHERS,5,6,MIA",
    "315968203.75,a,AGENT,1.5,-2,MIA",
    "315968204.25,a,AGENT,3e1,4,MIA",
]
TEXT = "\n".join([HEADER, *ROWS, ""])


def line(start, stop, steps=50):
    return np.linspace(start, stop, steps).tolist()


@pytest.mark.parametrize(
    "text",
    [
        TEXT,
        "\ufeff" + TEXT.replace("\n", "\r\n").rstrip(),
        TEXT.replace(",", ";").replace("\n", "\r") + ";;;;;\r",
        TEXT.replace(",", "\t").replace("AGENT", "agent"),
        "Exported\n\n" + TEXT.replace(",", ", ").replace("007", '"007"'),
        "\n".join([HEADER, *reversed(ROWS)]),
        "\n".join(f"{at or ''},{row}" for at, row in enumerate([HEADER, *ROWS])),
        "\n".join(",".join(row.split(",")[::-1]) for row in [HEADER, *ROWS]),
    ],
)
def test_one_scenario_however_it_was_saved(tmp_path, text):
    (tmp_path / "12.csv").write_bytes(text.encode())
    scenario = read_scenario(tmp_path / "12.csv")
    assert (scenario.id, scenario.city, scenario.other_ids.tolist()) == (12, "MIA", ["007"])
    assert scenario.timestamps.tolist() == [315968203_750_000_000, 315968204_250_000_000]
    assert scenario.agent.tolist() == [[1.5, -2], [30, 4]]
    assert_array_equal(scenario.others, [[(5, 6), (np.nan, np.nan)]])
    assert np.isnan(scenario.av).all()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "line 1: a scenario is UTF-8 text that starts with the header"),
        (TEXT.replace(",Y,", ",Z,"), "line 1: a scenario"),
        (HEADER, "0 tracks are the AGENT"),
        (TEXT[:-8], "line 4: .* it needs a field for each heading"),
        (TEXT.replace("1.5", "1,5"), "line 3: .* decimal point"),
        (TEXT.replace("1.5", "nan"), "line 3"),
        (TEXT.replace("007", ""), "line 2"),
        (TEXT + ROWS[0], "line 5: .* has a row for that time already"),
        (TEXT.replace("OTHERS", "AGENT"), "2 tracks are the AGENT"),
        (TEXT + "315968205,007,OTHERS,5,6,MIA", "the AGENT has no row at 315968205.0 s"),
        (TEXT + "".join(f"{n},{n},AV,0,0,MIA\n" for n in range(2100)), "at most 2,000 tracks"),
    ],
    ids=range(11),
)
def test_a_damaged_scenario_is_named(tmp_path, text, message):
    (tmp_path / "12.csv").write_text(text)
    with pytest.raises(devkit.InputError, match=rf"12\.csv.*{message}"):
        read_scenario(tmp_path / "12.csv")


def test_a_split_as_arrays(tmp_path):
    for number in (10, 9, 250):
        others = {f"o{at}": [(at, number)] for at in range(number % 4)}
        tracks = {"AGENT": line((number, 0), (number, 49)), "AV": line((0, 0), (0, 1)), **others}
        write_scenario(tmp_path / f"val/data/{number}.csv", tracks)
    archive = shutil.make_archive(tmp_path / "packed", "zip", tmp_path / "val")
    for scenarios in (read_scenarios(tmp_path / "val"), read_scenarios(archive)):
        assert scenarios.id.tolist() == scenarios.agent[:, 0, 0].tolist() == [9, 10, 250]
        assert (scenarios.observed[0, -1, 1], scenarios.future[0, 0, 1]) == (19, 20)
        assert scenarios.others.counts.tolist() == [1, 2, 2]
        assert scenarios[2].others[:, 0].tolist() == [[0, 250], [1, 250]]
    some = read_scenarios(archive, [250, 9], others=False)
    assert (some.id.tolist(), some.others.counts.tolist()) == ([250, 9], [0, 0])
    with pytest.raises(devkit.NotAvailableError, match="no scenario 11"):
        read_scenarios(archive, [11])
    with pytest.raises(devkit.InputError, match="several splits"):
        read_scenarios(tmp_path)
    write_scenario(tmp_path / "val/data/3.csv", {"AGENT": line((0, 0), (1, 1), 20)})
    with pytest.raises(devkit.InputError, match="scenario 3 has 20 steps, but others have 50"):
        read_scenarios(tmp_path / "val")


def test_argoverse_2_is_recognised(tmp_path):
    (tmp_path / "val/0a1e").mkdir(parents=True)
    with pytest.raises(devkit.InputError, match="holds no scenarios"):
        read_scenarios(tmp_path)
    (tmp_path / "val/0a1e/scenario_0a1e.parquet").touch()
    with pytest.raises(devkit.InputError, match="Argoverse 2"):
        read_scenarios(tmp_path)


def test_a_track_is_turned_to_end_on_the_x_axis():
    frame = AgentFrames.of([(10, 10), (11, 11), (10, 15)])
    assert_allclose(frame.normalise([(10, 15), (8, 11)]), [(5, 0), (1, 2)], atol=1e-12)
    assert AgentFrames.of([(1, 1), (1, 1)]).normalise([2, 3]).tolist() == [1, 2]


def test_normalising_is_undone_for_any_number_of_guesses(rng):
    observed, guesses = rng.normal(2000, 9, (6, 20, 2)), rng.normal(2000, 9, (6, 6, 30, 2))
    frames = AgentFrames.of(observed)
    local = frames.normalise(guesses)
    assert_allclose(local[3, 1], AgentFrames.of(observed[3]).normalise(guesses[3, 1]), atol=1e-9)
    assert_allclose(frames.restore(local), guesses, rtol=0, atol=1e-9)


def test_social_features(tmp_path):
    tracks = {
        "AGENT": [(0, 0), (0, 1), (0, 1)],
        "AV": [(3, -4), (0, -7), (0, -7)],
        "ahead": [(0, 12), None, (0, 9)],
        "aside": [(6, 1)] * 3,
        "far": [(0, 60)] * 3,
    }
    still = {"AGENT": [(0, 0)] * 3, "near": [(1, 0)] * 3}
    files = write_scenario(tmp_path / "1.csv", tracks), write_scenario(tmp_path / "2.csv", still)
    features = social_features(Scenarios.of(map(read_scenario, files)))
    assert features.tolist() == [[[12, 5, 3], [100, 8, 2], [8, 8, 3]], [[100, 100, 1]] * 3]
    with pytest.raises(devkit.InputError, match="others=True"):
        social_features(read_scenarios(tmp_path, others=False))


def test_map_features_keep_the_order_of_the_scenarios(tmp_path):
    town = open_maps(write_maps(tmp_path))["PIT"]
    for number, city in enumerate(["PIT", "MIA", "PIT"]):
        y = 798.1 + number / 10
        write_scenario(tmp_path / f"data/{number}.csv", {"AGENT": line((1167, y), (1216, y))}, city)
    scenarios, maps = read_scenarios(tmp_path / "data"), {"PIT": town, "MIA": town}
    candidates, oracles = map_features(scenarios, maps), map_features(scenarios, maps, oracle=True)
    assert candidates.scenario.tolist() == [0, 0, 0, 1, 1, 1, 2, 2, 2]
    assert candidates.offset_along.shape == (9, 20, 2)
    expected = [line((offset, 5), (offset, 54)) for offset in (0, 0.1, 0.2)]
    assert_allclose(oracles.offset_along, expected, atol=1e-9)
    assert_allclose(oracles.centerlines.from_curvilinear(expected), scenarios.agent)
