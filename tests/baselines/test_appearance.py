import numpy as np
from numpy.testing import assert_allclose

from devkit import Boxes2D
from devkit.baselines.appearance import color_descriptors
from devkit.baselines.embeddings import colors
from devkit.baselines.matching import pair_boxes


def test_a_descriptor_is_the_same_on_the_seam(rng):
    image = rng.integers(0, 256, (100, 200, 3), np.uint8)
    inside, across = (Boxes2D([(x, -9, x + 41, 120)], wrap_width=200) for x in (80, 180))
    rolled = np.roll(image, 100, axis=1)
    assert_allclose(color_descriptors(image, inside), color_descriptors(rolled, across))
    assert color_descriptors(image, inside[:0]).shape == (0, 192)


def test_a_descriptor_tells_shirt_from_trousers():
    image = np.zeros((90, 60, 3), np.uint8)
    image[:45, :30, 0] = image[45:, 30:, 0] = 255
    one, other = color_descriptors(image, Boxes2D([(0, 0, 30, 90), (30, 0, 60, 90)]))
    assert_allclose(one @ one, 1, atol=1e-6)
    assert one @ other < 0.4


def test_colours_tell_the_generated_people_apart(generated):
    first, last = generated[0][0], generated[0][-1]
    for before, after in (first.boxes2d(), last.boxes2d()), (first.boxes3d(), last.boxes3d()):
        nearest = (colors(last, after) @ colors(first, before).T).argmax(axis=1)
        assert np.mean(before.track_id[nearest] == after.track_id) > 0.9


def test_labels_pair_up_as_their_ids_say(either):
    frame = either[0][0]
    solid, flat = frame.boxes3d(), frame.boxes2d()
    partner = pair_boxes(frame.camera(), solid, flat)
    assert np.mean((partner >= 0) & (flat.track_id[partner] == solid.track_id)) >= 0.9
