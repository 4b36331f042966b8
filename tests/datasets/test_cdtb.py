import pickle

import numpy as np
import pytest

import devkit
from devkit.datasets.cdtb import attributes
from devkit.datasets.cdtb.download import open_cdtb
from devkit.depth.images import depth_to_cloud
from tests.rgbd import write_files, write_sequence

TRUTH = ["1,2,10,20", "nan,nan,nan,nan", "3.5,2,10,20", "0,0,0,0"]


@pytest.fixture
def workspace(tmp_path):
    tags = {"dark-scene.tag": "0\r\n1\r\n 1", "old.label": "1\n" * 9, "never.tag": "0\n"}
    write_sequence(tmp_path / "sequences/b", TRUTH, [1, 2, 3, 4], sequence="fps = 20\n?", **tags)
    write_sequence(tmp_path / "sequences/A", TRUTH[:1])
    return tmp_path


def test_any_level_of_a_workspace_opens(workspace):
    assert (
        open_cdtb(workspace).sequences == open_cdtb(workspace / "sequences").sequences == ["A", "b"]
    )
    assert open_cdtb(workspace / "sequences/b").sequences == ["b"]
    assert open_cdtb(workspace / "sequences/b/color") is None


def test_the_list_chooses_the_sequences(workspace):
    write_files(workspace, {"sequences/list.txt": "\ufeffb \r\n\r\n"})
    assert open_cdtb(workspace).sequences == ["b"]
    write_files(workspace, {"sequences/list.txt": "b\nc\n"})
    with pytest.raises(devkit.InputError, match=r"list\.txt, line 2: there is no c/groundtruth"):
        open_cdtb(workspace)


def test_frames_count_from_one_and_an_absent_target_is_an_empty_table(workspace):
    sequence = pickle.loads(pickle.dumps(open_cdtb(workspace)))["b"]
    assert [frame.number for frame in sequence] == [1, 2, 3, 4]
    assert [len(frame.boxes2d()) for frame in sequence] == [1, 0, 1, 0]
    frame = sequence[2]
    assert frame.boxes2d().xyxy.tolist() == [[3.5, 2, 13.5, 22]]
    assert frame.image().shape == frame.image("color").shape == (30, 40, 3)
    np.testing.assert_array_equal(frame.depth(), np.full((30, 40), 3, np.float32), strict=True)
    assert (sequence.frame_rate, sequence.image_size("color")) == (20, (40, 30))
    assert sequence.image_name("color", 3) == "b/color/00000003.jpg"


def test_tags_are_masks_as_long_as_the_sequence(workspace):
    dataset = open_cdtb(workspace)
    masks = {name: mask.tolist() for name, mask in dataset["b"].frame_tags().items()}
    assert masks == {"dark-scene": [0, 1, 1, 0], "never": [0] * 4, "old": [1] * 4}
    assert dataset["b"].tags == {"dark-scene", "old"}
    assert dataset.tagged("dark-scene").sequences == ["b"]
    assert dataset["b"].boxes2d().attributes["dark-scene"].tolist() == [False, True]


@pytest.mark.parametrize(
    "text", ["0.0\n1.000e+00\n1;\n0\n\n", "tag\n0\n1\n1\n0", "0\r\r\n1\r\r\n1\r\r\n", "\n1\n1\n"]
)
def test_a_tag_file_as_people_save_it(workspace, text):
    sequence = open_cdtb(write_files(workspace / "sequences/b", {"new.TAG": text}))[0]
    assert sequence.frame_tags()["new"].tolist() == [0, 1, 1, 0]


def test_a_word_that_may_stand_for_a_frame_is_no_header(workspace):
    sequence = open_cdtb(write_files(workspace / "sequences/b", {"new.tag": "false\n1\n0\n"}))[0]
    with pytest.raises(devkit.InputError, match="line 1: found 'false'"):
        sequence.frame_tags()


def test_a_list_and_a_description_as_people_type_them(workspace):
    files = {"list.txt": "# mine\n./b/\n", "b/sequence": "FPS: 5\rwidth=\r"}
    (sequence,) = open_cdtb(write_files(workspace / "sequences", files))
    assert (sequence.name, sequence.frame_rate) == ("b", 5)


def test_channels_may_be_anywhere(workspace):
    folder = workspace / "sequences/b"
    (folder / "depth").rename(folder / "range")
    (folder / "color/00000002.jpg").rename(folder / "color/img2.jpg")
    write_files(folder, {"sequence": "channels.depth=range\nchannels.color=color\\img%d.jpg"})
    sequence = open_cdtb(folder)[0]
    assert sequence.frames_with("image").tolist() == [2]
    assert sequence.frames_with("depth").tolist() == [1, 2, 3, 4]
    assert sequence.image_size("color") == (40, 30)


def test_what_is_not_there_is_not_an_empty_frame(workspace):
    write_files(workspace, {"sequences/b/groundtruth.txt": TRUTH[0]})
    bare, short = open_cdtb(workspace)
    assert short.length() == 4
    for ask, message in [
        (short[1].boxes2d, "frame 2 is not among"),
        (short[0].camera, "without calibration"),
        (bare[0].depth, "no depth images"),
        (lambda: bare.image_size("color"), "add width= and height="),
    ]:
        with pytest.raises(devkit.NotAvailableError, match=message):
            ask()


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"sequence": "length=3"}, "has 4 lines, but .* says length=3"),
        ({"sequence": "width=wide"}, r"sequence: .*width"),
        ({"sequence": "channels.color=color/a.jpg"}, "does not number its frames"),
        ({"old.tag": "0\nyes\n"}, "old.tag, line 2: found 'yes'; a line is 0 or 1"),
        ({"old.tag": "0\n11\n"}, "old.tag, line 2"),
        ({"old.tag": "\n0\n0\n0\n1\n"}, "old.tag, line 1.*more lines than frames"),
        ({"groundtruth.txt": "1,2,3\n"}, "groundtruth.txt, line 1"),
    ],
)
def test_faults_are_named(workspace, files, message):
    with pytest.raises(devkit.InputError, match=message):
        open_cdtb(write_files(workspace / "sequences/b", files))[0].boxes2d()


def test_a_cloud_from_supplied_intrinsics_is_in_the_ego_frame(workspace):
    frame = open_cdtb(workspace)["b"][1]
    cloud = depth_to_cloud(frame.depth(), frame.sequence.pinhole(20), frame.image())
    np.testing.assert_allclose(cloud.xyz[0], [2, 1.95, 1.45], rtol=1e-6)


def test_motion_is_fast_from_30_percent_of_the_earlier_size():
    boxes = [[0, 0, 5, 20], [2.9, 0, 5, 20], [2.9, 3, 5, 20], [np.nan] * 4, [90, 0, 5, 20]]
    grown = [[90 + 3 - 7.5, -30, 20, 80]]
    fast = attributes.from_boxes(np.array(boxes + grown))["fast-motion"]
    assert np.flatnonzero(fast).tolist() == [2, 5]


@pytest.mark.parametrize(
    ("size", "tags"),
    [((15, 15), []), ((16, 16), ["size-change"]), ((16, 10), ["aspect-change"])],
)
def test_a_change_tags_ten_frames_either_way(size, tags):
    xywh = np.tile([0.0, 0, 10, 10], (40, 1))
    xywh[15, 2:], xywh[20] = size, np.nan
    masks = attributes.from_boxes(xywh)
    for name in "size-change", "aspect-change":
        expected = [row for row in range(5, 26) if row != 20 and name in tags]
        assert np.flatnonzero(masks[name]).tolist() == expected


def test_depth_change_uses_the_median_of_known_pixels_in_the_box(tmp_path):
    depth = np.array([[9, 9, 9, 9], [1, 2, 8, 9], [np.nan, np.nan, np.nan, 9]])
    assert attributes.median_depth(depth, np.array([-2, 1, 5, 7])) == 2
    assert np.isnan(attributes.median_depth(depth, np.array([-9, 0, 5, 7])))
    sequence = open_cdtb(write_sequence(tmp_path, TRUTH[:1] * 14, [3.1, np.nan, *[2] * 12]))[0]
    assert np.flatnonzero(sequence.computed_tags()["depth-change"]).tolist() == [0, *range(2, 11)]


def test_a_real_long_term_sequence(shared):
    sequence = open_cdtb(shared / "samples/cdtb/vot_lt")["yamaha"]
    assert (len(sequence), len(sequence.boxes2d())) == (3143, 3143 - 839)
    assert sequence[0].image().shape == (*sequence.image_size("color")[::-1], 3) == (480, 640, 3)
    assert sequence.computed_tags().keys() == {"fast-motion", "size-change", "aspect-change"}
