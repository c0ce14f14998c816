"""The steps from a frame to its objects, each against an answer worked out by other means."""

import cv2
import numpy as np
import pandas as pd
import pytest

from fodlib.detection import collages, scoring, verifier
from fodlib.detection.finder import without_duplicates
from fodlib.detection.framing import Framing
from fodlib.detection.windows import VIEWS, Windows, describe_grids, mirror_images, plain_describe_grids
from fodlib.imaging.localisation.proposals import propose
from fodlib.imaging.objects import overlap
from fodlib.learn import network
from fodlib.learn.multi_kernel import MultiKernelELM
from fodlib.learn.rejection import answers_of
from fodlib.scenes import _placement_among

NO_BOXES = np.empty((0, 4), int)


def blotches(height=90, width=120):
    coarse = np.random.default_rng(0).integers(256, size=(9, 12, 3), dtype=np.uint8)
    return cv2.resize(coarse, (width, height))


def test_the_kernel_describes_boxes_as_its_plain_version_does():
    windows = Windows(blotches(), NO_BOXES)
    boxes = np.array([[0, 0, 120, 90], [5, 7, 9, 60], [100, 70, 120, 90], [30, 30, 31, 31], [20, 10, 75, 52]])
    for view in VIEWS:
        given = windows.sums, boxes, *view
        assert (describe_grids(*given) == plain_describe_grids(*given)).all()


def test_reordering_a_row_is_the_same_as_turning_the_image():
    image = blotches()
    box = np.array([[21, 10, 74, 51]])
    truth = np.array([[25, 8, 80, 50]])
    row = Windows(image, NO_BOXES).describe(box)
    moves = verifier.lessons_of(row, box, truth).moves
    for number, (columns, turn) in enumerate(zip(*mirror_images(), strict=True)):
        turned = Windows(np.ascontiguousarray(image), NO_BOXES).describe(box)
        assert np.abs(turned.astype(int) - row[:, columns]).mean() < 1
        assert verifier.moved(box, moves @ turn) == pytest.approx(truth)
        if number % 2:
            image = image.transpose(1, 0, 2)
            box, truth = (corners[:, [1, 0, 3, 2]] for corners in (box, truth))
        else:
            image = image[:, ::-1]
            shift = np.array([1, 0, 1, 0]) * image.shape[1]
            box, truth = (shift + corners[:, [2, 1, 0, 3]] * [-1, 1, -1, 1] for corners in (box, truth))


def test_a_product_is_close_and_does_not_depend_on_the_order_of_summing():
    rng = np.random.default_rng(0)
    a, b = (rng.normal(size=shape).astype(np.float32) for shape in [(20, 700), (700, 30)])
    order = rng.permutation(700)
    product = network.exact_product(a, b)
    assert (product == network.exact_product(a[:, order], b[order])).all()
    assert np.abs(product - a @ b).max() < 0.02 * np.abs(a @ b).max()


def test_the_network_learns_exclusive_or():
    rng = np.random.default_rng(0)
    rows = rng.choice([-1, 1], (64, 2)).astype(np.float32)
    wanted = rows.prod(axis=1, keepdims=True)
    optimiser = network.Adam(layers := network.random_layers((2, 16, 1), rng))
    for _ in range(300):
        values = network.forward(layers, rows)
        optimiser.step(network.gradients(layers, values, values[-1] - wanted), 0.01)
    assert np.abs(network.forward(layers, rows)[-1] - wanted).max() < 0.15


def test_touching_discs_touching_rods_and_specks_each_get_a_proposal():
    frame = np.full((600, 900, 3), 190, np.uint8)
    frame[500:510, 700:712] = 60
    cv2.line(frame, (100, 300), (260, 460), (60, 60, 60), 12)
    cv2.line(frame, (186, 374), (300, 260), (60, 60, 60), 12)
    truth = [(700, 500, 712, 510), (94, 294, 266, 466), (180, 254, 306, 380)]
    for x in range(100, 400, 60):
        cv2.circle(frame, (x, 100), 30, (120, 80, 40), cv2.FILLED)
        truth.append((x - 30, 70, x + 30, 130))
    assert overlap(np.array(truth)[:, None], propose(frame)).max(axis=1).min() > verifier.NEAR


def test_duplicates_are_merged_and_parts_dropped_unless_objects_nest():
    boxes = np.array([[0, 0, 100, 100], [4, 0, 104, 100], [40, 40, 60, 60], [200, 0, 250, 50]])
    scores = np.array([0.9, 0.9, 0.8, 0.95])
    found, kept = without_duplicates(boxes, scores, nested=False)
    assert found.tolist() == [[200, 0, 250, 50], [2, 0, 102, 100]] and kept.tolist() == [0.95, 0.9]
    assert len(without_duplicates(boxes, scores, nested=True)[0]) == 3


def test_a_collage_has_its_copies_where_its_boxes_say(monkeypatch):
    monkeypatch.setattr(collages, "_ground", lambda rng, strip, shape: np.zeros((*shape, 3), np.float32))
    monkeypatch.setattr(collages, "_disguised", lambda rng, sticker: sticker)
    sticker = cv2.ellipse(np.zeros((64, 64, 4), np.uint8), (32, 32), (25, 12), 0, 0, 360, (255,) * 4, -1)
    picture, boxes = collages.collage(np.random.default_rng(1), None, sticker, 8)
    bright = picture[..., 0] > 130
    assert len(boxes) > 2 and all(bright[y0:y1, x0:x1].mean() > 0.5 for x0, y0, x1, y1 in boxes)
    for x0, y0, x1, y1 in boxes:
        bright[y0:y1, x0:x1] = False
    assert not bright.any()


def test_detection_scores_by_hand():
    truth = np.array([[0, 0, 10, 10], [20, 0, 30, 10], [40, 0, 50, 10], [60, 0, 70, 10]])
    boxes = np.array([[0, 0, 10, 9], [0, 1, 10, 10], [20, 0, 30, 10], [40, 0, 50, 10], [60, 0, 64, 10]])
    scores = np.array([0.9, 0.8, 0.7, 0.6, 0.5])
    rows = scoring.outcomes(boxes, np.array(list("aaaab")), scores, truth, np.array(list("aabb")))
    table = pd.DataFrame(rows, columns=scoring.COLUMNS).assign(repeat=0, image="one")
    assert list(table["outcome"]) == ["hit", "false alarm", "hit", "misnamed", "false alarm", "miss"]
    expected = [40, 50, 400 / 9, 100 * (1 + 2 / 3) / 2 / 2, 1.5, 0.5]
    assert list(scoring.detection_scores(table, images=2).values()) == pytest.approx(expected, abs=0.01)


def test_only_what_is_unlike_every_class_is_unknown():
    rng = np.random.default_rng(0)
    centres = 3 * np.eye(4)
    labels = np.arange(90) % 3
    classifier = MultiKernelELM().fit(centres[labels] + rng.normal(0, 0.3, (90, 4)), labels)
    answers = answers_of(classifier, centres)
    assert answers.labels[:3].tolist() == [0, 1, 2] and answers.unknown.tolist() == [False] * 3 + [True]


def test_size_is_that_of_the_usual_frame_but_a_scene_keeps_the_pixels_of_close_ups():
    box = np.array([[100, 100, 240, 240]])
    [halved] = Framing(sizes=[[300, 400]], fill=0.2).cut(np.zeros((600, 800, 3), np.uint8), box)
    close_ups = Framing(sizes=[[150, 150]], fill=0.9, longest=150, length=135)
    scene = np.zeros((1500, 1500, 3), np.uint8)
    assert halved.box == (0, 0, 70, 70) and close_ups.cut(scene, box)[0].box == (100, 100, 240, 240)
    assert close_ups.cut(scene, 3 * box)[0].box == (0, 0, 135, 135)


def test_in_a_heap_a_mask_that_strays_gives_way_to_the_middle_of_the_box():
    frame = np.full((200, 200, 3), 200, np.uint8)
    frame[55:70, 55:90] = 40
    boxes = np.array([[50, 50, 121, 121], [115, 50, 186, 121]])
    assert _placement_among(boxes, boxes[0], frame, True) == pytest.approx((85, 85, np.nan), nan_ok=True)
    assert _placement_among(boxes[:1], boxes[0], frame, True)[:2] == pytest.approx((72, 62), abs=1.5)
