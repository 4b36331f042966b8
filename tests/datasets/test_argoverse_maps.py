import numpy as np
import pytest

import devkit
from devkit.datasets.argoverse.maps import maps_beside, open_maps
from tests.argoverse_files import write_maps


@pytest.fixture
def folder(tmp_path):
    return write_maps(tmp_path)


def file(folder, word):
    return next(folder.glob(f"*{word}*"))


def change_lanes(folder, old, new):
    xml = file(folder, ".xml")
    assert old in xml.read_text()
    xml.write_text(xml.read_text().replace(old, new, 1))


def test_each_part_is_read_only_when_it_is_needed(folder):
    file(folder, ".xml").write_text("broken")
    file(folder, "ground_height").unlink()
    city = open_maps(folder.parent)["PIT"]
    assert city.is_driveable([1200, 800])
    with pytest.raises(devkit.NotAvailableError, match=r"PIT lacks .*PIT_10314_ground_height_mat"):
        city.ground_height([1200, 800])


def test_an_absent_map_is_named(folder, tmp_path_factory):
    assert "MIA" not in open_maps(folder)
    with pytest.raises(devkit.NotAvailableError, match="no map of 'MIA', only of PIT"):
        open_maps(folder)["MIA"]
    with pytest.raises(devkit.NotAvailableError, match="holds no Argoverse map"):
        open_maps(folder / "nowhere")
    assert maps_beside(folder.parent / "argoverse-tracking/train/log").folder == folder
    with pytest.raises(devkit.NotAvailableError, match="--maps"):
        maps_beside(tmp_path_factory.mktemp("elsewhere"))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("<Argo", '<!DOCTYPE m [<!ENTITY a "aa">]>\n<Argo', "line 1: it declares the entity 'a'"),
        ("</ArgoverseVectorMap>", "", r"line \d+: no element found"),
        ('<node id="3" x', '<node id="3" X', "line 5: an element lacks 'x'"),
        ('<node id="3" x="', '<node id="3" x="a', "a number is malformed"),
        ('<nd ref="3"/>', '<nd ref="9999"/>', "uses node 9999"),
        ('v="NONE"', 'v="UP"', "turn_direction of lane 9600000 is 'UP'"),
    ],
)
def test_damaged_lanes_are_refused(folder, old, new, message):
    change_lanes(folder, old, new)
    with pytest.raises(devkit.InputError, match=rf"vector_map\.xml.*{message}"):
        open_maps(folder)["PIT"].lanes_near([0, 0])


def test_a_link_to_a_missing_lane_is_left_out(folder):
    change_lanes(folder, 'k="successor" v="9600001"', 'k="successor" v="5"')
    assert open_maps(folder)["PIT"].lanes.successors.take([0, 1]).tolist() == [[], [2]]


def test_attributes_may_come_in_any_order_among_others(folder):
    change_lanes(
        folder, '<node id="0" x="1102.0" y="798.1"/>', "<node y='7' height='1' x='5' id='0'/>"
    )
    assert open_maps(folder)["PIT"].lanes.centerlines[0][0].tolist() == [5, 7]


@pytest.mark.parametrize(
    ("word", "array", "message"),
    [
        ("driveable", np.array([[{}]]), "not a whole NumPy array"),
        ("driveable", np.zeros(4), "not a matrix"),
        ("se2", np.diag([-1, -1, 1]), "not a shift"),
        ("se2", np.ones((1, 2)), "not a shift"),
    ],
)
def test_damaged_rasters_are_refused(folder, word, array, message):
    np.save(file(folder, word), array)
    with pytest.raises(devkit.InputError, match=f"{word}.*{message}"):
        open_maps(folder)["PIT"].is_driveable([0, 0])


def test_bounds_follow_their_ids(folder):
    expected = open_maps(folder)["PIT"].lanes.bounds
    np.save(file(folder, "bbox"), expected[::-1])
    pairs = (f'"{row}": {9_600_035 - row}' for row in range(36))
    file(folder, "tableidx").write_text(f"{{{', '.join(pairs)}}}")
    assert np.array_equal(open_maps(folder)["PIT"].lanes.bounds, expected)
