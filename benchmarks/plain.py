"""What a user would write without us, as whole processes: `plain.py JOB ROOT OUT`."""

import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor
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


if __name__ == "__main__":
    job, root, out = sys.argv[1:]
    Path(out).mkdir(exist_ok=True)
    globals()[job](Path(root), Path(out))
