import multiprocessing
import pickle
import shutil
from concurrent.futures import ProcessPoolExecutor

import pytest

import devkit
from devkit import InputError, NotAvailableError
from devkit.datasets.jrdb.catalogue import CATALOGUE
from tests.downloads import TEST, TRAIN, VAL, Download, person2d, person3d


@pytest.mark.parametrize("prefix", ["", "cvgl/group/jrdb/data"])
def test_the_folder_above_both_splits_opens(tmp_path, prefix):
    Download(tmp_path / prefix / "train_dataset").labels3d({0: []}, VAL)
    Download(tmp_path / prefix / "test_dataset").image(0, sequence=TEST)
    dataset = devkit.open_dataset(tmp_path)
    assert dataset.sequences == [TEST, VAL]
    assert dataset.split("val").sequences == [VAL]
    assert dataset.tagged("outdoor", "stationary").sequences == [TEST]
    with pytest.raises(NotAvailableError, match="no 'train' split here; there is val, test"):
        dataset.split("train")


def test_panoramas_above_a_download_do_not_hide_it(generated, tmp_path):
    shutil.copytree(next(iter(generated.roots)), tmp_path / "train")
    devkit.stitch(devkit.open_dataset(tmp_path / "train"), tmp_path, size=(376, 48))
    assert devkit.open_dataset(tmp_path)[0][0].has("points")


def test_two_releases_side_by_side_are_not_merged(tmp_path):
    Download(tmp_path / "old").image(0)
    Download(tmp_path / "new").labels3d({0: []})
    with pytest.raises(InputError, match=r"in both .*new and .*old"):
        devkit.open_dataset(tmp_path)


def test_the_catalogue_has_the_published_totals(download):
    for name in CATALOGUE:
        download.write(f"labels/labels_3d/{name}.json", "never read")
    dataset = download.open()
    assert [len(dataset.split(split)) for split in dataset.splits] == [20, 7, 27]
    assert [sequence.id for sequence in dataset.split("val")] == [2, 7, 11, 16, 17, 25, 26]
    assert sum(CATALOGUE[name].frames for name in dataset.split("test").sequences) == 27_661
    assert sum(CATALOGUE[name].frames for name in dataset.split("train", "val").sequences) == 27_893
    assert len(dataset.tagged("outdoor")) == 21


def test_an_image_loads_without_reading_any_label(download):
    download.image(0)
    download.write(f"labels/labels_3d/{TRAIN}.json", "{")
    frame = download.open()[TRAIN][0]
    assert frame.image()[0, 0].tolist() == pytest.approx([200, 100, 20], abs=2)
    with pytest.raises(InputError, match="line 1"):
        frame.boxes3d()


def test_nobody_here_differs_from_not_downloaded(download):
    download.image(3)
    download.labels3d({0: [], 6: [person3d()]})
    sequence = download.open()[TRAIN]
    assert [frame.number for frame in sequence] == [0, 3, 6]
    assert [frame.has("boxes3d") for frame in sequence] == [True, False, True]
    assert (len(sequence[0].boxes3d()), len(sequence[-1].boxes3d())) == (0, 1)
    frame = sequence.frame(3)
    missing = frame.boxes3d, frame.boxes2d, frame.points, frame.timestamp, frame.world_from_ego
    for ask in (*missing, sequence[0].image, lambda: sequence.frame(1)):
        with pytest.raises(NotAvailableError, match=TRAIN):
            ask()
    with pytest.raises(IndexError):
        sequence[3]


def test_litter_is_not_data(download):
    download.image(0)
    for name in ("._000001.jpg", "Thumbs.db", "../.DS_Store", "../@eaDir/x"):
        download.write(f"images/image_stitched/{TRAIN}/{name}", "")
    download.write(f"labels/labels_3d/._{VAL}.json", "")
    assert [str(frame) for frame in download.open().frames()] == [f"{TRAIN} frame 0"]


@pytest.mark.parametrize("folder", ["labels_2d", "labels_2d_activity_social"])
def test_both_names_of_the_label_folders_are_found(download, folder):
    download.labels2d({0: [person2d(1)]}, folder=f"{folder}_stitched")
    download.labels2d({0: [person2d(2)]}, f"{TRAIN}_image4", folder)
    frame = download.open()[TRAIN][0]
    assert (frame.boxes2d().track_id, frame.boxes2d().wrap_width) == (1, 3760)
    assert (frame.boxes2d("image_4").track_id, frame.boxes2d("image_4").wrap_width) == (2, None)


def test_labels_of_2019_are_not_laid_over_images_of_2022(download):
    download.image(1725)
    download.labels3d({1727: []})
    with pytest.raises(InputError, match=r"2019 release, but .*stitched.* has those of 2022"):
        download.open()[TRAIN].boxes3d()


def test_wrong_names_get_a_hint(download, tmp_path):
    download.image(0)
    with pytest.raises(NotAvailableError, match=TRAIN):
        download.open()["bytes-cafe"]
    with pytest.raises(NotAvailableError, match="choose from panorama"):
        download.open()[0][0].image("stitched")
    with pytest.raises(InputError, match="holds no dataset"):
        devkit.open_dataset(download.root / "images")
    with pytest.raises(InputError, match="not a folder"):
        devkit.open_dataset(tmp_path / "nothing")


def test_a_frame_travels_to_a_worker_without_its_labels(download):
    download.labels3d({number: [person3d(number)] for number in range(500)})
    frame = download.open()[0][7]
    assert frame.boxes3d().track_id == 7
    assert len(pickle.dumps(frame)) < 2000
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert pool.submit(frame.boxes3d).result().track_id == 7


def test_images_and_scans_of_two_releases_are_refused(download):
    download.image(1725)
    download.scan(1727, "upper")
    with pytest.raises(InputError, match="would not line up"):
        download.open()[0][0]
    assert "Problem: " in devkit.describe(download.open())


def test_labels_of_two_releases_are_refused(download):
    download.labels2d({1725: []})
    download.labels3d({1727: []})
    sequence = download.open()[0]
    sequence.boxes2d()
    with pytest.raises(InputError, match="would not line up"):
        sequence.boxes3d()


@pytest.mark.parametrize("name", ["images", "labels/labels_2d", "calibration"])
def test_a_broken_link_is_not_taken_for_a_missing_part(download, name):
    download.labels3d({0: []})
    (download.root / name).symlink_to("unmounted")
    with pytest.raises(InputError, match="is a link to unmounted, which does not exist"):
        download.open()


def test_a_misspelt_sensor_is_an_error_not_a_no(download):
    download.image(0)
    frame = download.open()[0][0]
    assert not frame.has("image", "image_0")
    with pytest.raises(devkit.NotAvailableError, match="no sensor 'image0'; choose from panorama"):
        frame.has("image", "image0")
