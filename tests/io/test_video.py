import sys

import av
import numpy as np
import pytest

from devkit import DevkitError
from devkit.io.video import write_video

COLOURS = {4: (200, 30, 30), 5: (30, 200, 30), 8: (30, 30, 200)}


def test_a_browser_can_play_it_in_true_colour_and_time(tmp_path):
    images = [(number, np.full((48, 64, 3), rgb, np.uint8)) for number, rgb in COLOURS.items()]
    write_video(path := tmp_path / "a.mp4", images, 12.5)
    assert path.read_bytes().index(b"moov") < path.read_bytes().index(b"mdat")
    with av.open(path) as video:
        codec, frames = video.streams.video[0].codec_context, list(video.decode(video=0))
        assert (codec.name, codec.pix_fmt, codec.colorspace) == ("h264", "yuv420p", 6)
    assert [frame.time for frame in frames] == pytest.approx([0, 0.08, 0.32])
    found = [frame.to_ndarray(format="rgb24")[24, 32] for frame in frames]
    np.testing.assert_allclose(found, list(COLOURS.values()), atol=4)


def test_a_missing_library_is_named(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "av", None)
    with pytest.raises(DevkitError, match="pip install av"):
        write_video(tmp_path / "a.mp4", [], 10)
