import codecs
import json

import numpy as np
import pytest
from numpy.testing import assert_allclose

import devkit
from devkit import InputError
from tests.downloads import TRAIN, person2d, person3d


def test_a_3d_label_has_its_true_heading_and_every_attribute(download):
    near = person3d(14, distance=4.1, interpolated=True) | {"observation_angle": 0.5}
    others = [person3d(num_points=9), person3d(center=(25, 1, 0)), person3d(no_eval=True)]
    download.labels3d({5: [near, *others]})
    boxes = download.open()[0].boxes3d()
    assert boxes.ignore.tolist() == [False, True, True, True]
    assert_allclose(
        np.r_[boxes.center[0], boxes.size[0], boxes.yaw[0]], [4, 1, 0.15, 0.8, 0.5, 1.7, 0.3]
    )
    assert (boxes.frame[0], boxes.track_id[0], boxes.category[0]) == (5, 14, "pedestrian")
    assert {name: values[0] for name, values in boxes.attributes.items()} == {
        "num_points": 50,
        "distance": 4.1,
        "observation_angle": 0.5,
        "interpolated": True,
        "no_eval": False,
    }


def test_real_people_face_the_way_they_walk(real):
    boxes = real[0].boxes3d()
    boxes = boxes[np.lexsort([boxes.frame, boxes.track_id])]
    step = np.diff(boxes.center[:, 0] + 1j * boxes.center[:, 1])
    walking = (np.diff(boxes.frame) == 6) & (np.diff(boxes.track_id) == 0) & (abs(step) > 0.3)
    assert walking.sum() > 300
    assert np.cos(np.angle(step) - boxes.yaw[:-1])[walking].mean() > 0.9


def test_2d_attributes_are_read_in_every_spelling(download):
    people = [
        person2d(box=(3740, 10, 134, 200), truncated="True", occlusion="Mostly_visible"),
        person2d(truncated=True, occlusion="fully_occluded"),
        person2d(truncated=None, occlusion=None, unknown_key=[1]),
        {"label_id": "Pedestrian:3", "file_id": "000002.jpg", "box": ["1", 2, 20, 24.9]},
    ]
    download.labels2d({0: people})
    boxes = download.open()[0][0].boxes2d()
    assert boxes.xyxy[0].tolist() == [3740, 10, 3874, 210]
    assert boxes.attributes["truncated"].tolist() == [True, True, False, False]
    assert boxes.attributes["occlusion"].tolist() == [1, 3, -1, -1]
    assert boxes.ignore.tolist() == [False, True, False, True]
    assert set(boxes.category) == {"pedestrian"}


def test_frames_in_any_order_and_a_byte_order_mark_are_fine(download):
    text = json.dumps({"labels": {"000009.pcd": [person3d(2)], "000001.pcd": [person3d(1)]}})
    download.write(f"labels/labels_3d/{TRAIN}.json", codecs.BOM_UTF8 + text.encode())
    assert [frame.boxes3d().track_id.tolist() for frame in download.open()[0]] == [[1], [2]]


@pytest.mark.parametrize(
    ("record", "message"),
    [
        (person2d(box=(0, 0, -5, 5)), r"000001.jpg from line 4: .*negative width.*\$\[1\]"),
        (person2d(box=(0, 0, 5)), r"000001.jpg from line 4: .*\$\[1\].box"),
        ({"box": [0, 0, 5, 5]}, "missing required field `label_id`"),
        (person2d(track="x"), r"000001.jpg from line 4: the label_id is not like.*\$\[1\]"),
        (person2d(box=(0, 0, 5, float("nan"))), r"line \d\d: JSON has no NaN"),
    ],
)
def test_a_bad_record_is_pointed_to(download, record, message):
    download.labels2d({0: [], 1: [person2d(), record]})
    with pytest.raises(InputError, match=f"{TRAIN}.json.*{message}"):
        download.open()[0].boxes2d()


@pytest.mark.parametrize(
    "text", ["", "[]", "{}", '{"labels": {"a.pcd": []}}', '{"labels": {"1.pcd": [], "01.pcd": []}}']
)
def test_a_bad_file_is_never_an_empty_one(download, text):
    download.write(f"labels/labels_3d/{TRAIN}.json", text)
    with pytest.raises(InputError, match=f"{TRAIN}.json"):
        download.open()[0].boxes3d()


def test_actions_and_groups(download):
    social = {
        "action_label": {"sitting": 1},
        "social_activity": {"eating": 2.0},
        "social_group": {"cluster_ID": 7, "cluster_stat": 1},
        "H-interaction": [{"pair": "pedestrian:2"}],
    }
    people = [person2d(1) | social, person2d(2)]
    download.labels2d({0: people}, folder="labels_2d_activity_social_stitched")
    attributes = download.open()[0][0].boxes2d(social=True).attributes
    assert attributes["actions"].tolist() == [{"sitting": 1}, {}]
    assert attributes["group_activity"].tolist() == [{"eating": 2.0}, {}]
    assert attributes["group_id"].tolist() == [7, -1]
    assert attributes["interactions"].tolist() == [[{"pair": "pedestrian:2"}], []]


def test_detections(download):
    flat = {"label_id": "person:-1", "box": [1, 2, 3, 4], "score": 0.25}
    solid = {"box": person3d()["box"], "score": 0.75}
    download.write(
        f"detections/detections_2d/{TRAIN}_image8.json", {"detections": {"2.jpg": [flat]}}
    )
    download.write(f"detections/detections_3d/{TRAIN}.json", {"detections": {"2.pcd": [solid]}})
    frame = download.open()[0][0]
    found = frame.detections2d("image_8")
    assert (found.score, found.track_id, found.category) == (0.25, -1, "pedestrian")
    assert_allclose([frame.detections3d().score, frame.detections3d().yaw], [[0.75], [0.3]])


def test_the_real_pose_file(shared):
    dataset = devkit.open_dataset(shared / "samples/jrdb/train_dataset_with_activity")
    sequence = dataset["meyer-green-2019-03-16_0"]
    assert (len(sequence), sequence.poses().xy.shape) == (457, (1741, 17, 2))
    poses = sequence[1].poses()
    assert poses.xy[poses.track_id == 2][0, poses.joints.index("head")].tolist() == [2365, 155]


def test_poses_lie_in_their_owners_boxes(generated):
    frame = generated[0][1]
    poses, boxes = frame.poses(), frame.boxes2d()
    assert len(poses)
    for pose in poses:
        left, top, right, bottom = boxes.xyxy[boxes.track_id == pose.track_id][0]
        x, y = pose.xy[0, 0]
        assert (x - left) % 3760 <= right - left
        assert top - 1 <= y <= bottom
