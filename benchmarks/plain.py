"""What a user would write without us, as whole processes: `plain.py JOB ROOT OUT`."""

import functools
import io
import json
import os
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path


def recode(root: Path, out: Path) -> None:
    """The floor of stitching: decode five images and encode their panorama for each frame."""
    import numpy as np
    import simplejpeg

    first = root / "images/image_stitched/repeated/000000.jpg"
    panorama = np.load(root / "panorama.npy")

    def frame(name: str) -> None:
        for camera in "02468":
            simplejpeg.decode_jpeg((root / f"images/image_{camera}/repeated/{name}").read_bytes())
        (out / name).write_bytes(simplejpeg.encode_jpeg(panorama, 95, colorsubsampling="420"))

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(frame, [path.name for path in first.parent.iterdir()]))


def coco(root: Path, out: Path) -> None:
    """COCO with the json module, using its fast `dumps` and writing fewer keys than we do."""
    images, annotations = [], []
    for path in sorted(root.glob("labels/labels_2d*stitched/*.json")):
        for name, people in json.loads(path.read_text())["labels"].items():
            file_name = f"{path.stem}/{name}"
            images.append(
                {"id": len(images) + 1, "file_name": file_name, "width": 3760, "height": 480}
            )
            for person in people:
                x, y, width, height = person["box"]
                width = min(width, 3760 - x)
                annotations.append(
                    {
                        "id": len(annotations) + 1,
                        "image_id": len(images),
                        "category_id": 1,
                        "bbox": [x, y, width, height],
                        "area": width * height,
                        "iscrowd": int(person["attributes"]["occlusion"] == "Fully_occluded"),
                        "track_id": int(person["label_id"].split(":")[1]),
                    }
                )
    categories = [{"id": 1, "name": "pedestrian"}]
    document = {"images": images, "annotations": annotations, "categories": categories}
    (out / "train.json").write_text(json.dumps(document))


def floor(root: Path, out: Path) -> None:
    """The floor of the export that `out` is named after: decode, encode and write as it does."""
    names = [path.stem for path in root.glob("images/image_0/*/*")]
    with ProcessPoolExecutor() as pool:
        list(pool.map(functools.partial(_floor_of_frame, root, out), names, chunksize=8))


def _floor_of_frame(root: Path, out: Path, name: str) -> None:
    import simplejpeg

    def decode(camera: str):
        path = root / f"images/image_{camera}/repeated/{name}.jpg"
        return simplejpeg.decode_jpeg(path.read_bytes())

    if out.name == "yolo":
        panorama = decode("stitched")
        for left in range(0, 3281, 328):
            tile = panorama[:, left : left + 480].copy()
            data = simplejpeg.encode_jpeg(tile, 95, colorsubsampling="420")
            (out / f"{name}-{left}.jpg").write_bytes(data)
        return
    import pypcd4

    scans = [root / f"pointclouds/{at}_velodyne/repeated/{name}.pcd" for at in ("upper", "lower")]
    cloud = bytes(16 * sum(pypcd4.PointCloud.from_path(scan).points for scan in scans))
    if out.name == "openpcdet":
        (out / name).write_bytes(cloud)
        return
    import cv2

    for camera in "02468":
        (out / f"{name}-{camera}.png").write_bytes(cv2.imencode(".png", decode(camera))[1])
        (out / f"{name}-{camera}.bin").write_bytes(cloud)


def touch(listing: Path, out: Path) -> None:
    """Only make the listed files, small and not even atomically."""
    names = listing.read_text().split()
    for folder in {name.rpartition("/")[0] for name in names}:
        (out / folder).mkdir(parents=True, exist_ok=True)
    with ProcessPoolExecutor() as pool:
        list(pool.map(_touch, [f"{out}/{name}" for name in names], chunksize=5000))


def _touch(path: str) -> None:
    with io.FileIO(path, "w") as file:
        file.write(bytes(600))


if __name__ == "__main__":
    job, root, out = sys.argv[1:]
    Path(out).mkdir(exist_ok=True)
    globals()[job](Path(root), Path(out))
