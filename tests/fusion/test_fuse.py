import cv2
import numpy as np
import pytest

from shr_tf.errors import ShrError
from shr_tf.fusion import api
from shr_tf.fusion.api import fuse, fuse_with_report
from shr_tf.synth.chance import blur
from tests.fusion.shots import BLIND, finger, glare_of, lamp, psnr, sheet, shoot, spot
from tests.inference.fake_cleaner import HALVING

PAGE, CARD = sheet("page"), sheet("card", 1, 560)


@pytest.fixture(autouse=True)
def no_model(monkeypatch):
    monkeypatch.setattr(api, "load_cleaner", lambda model: BLIND)


def first_shot(scene):
    return shoot(scene, lamp(scene, 0.33, 0.35))


def second_shot(scene, **camera):
    return shoot(scene, lamp(scene, 0.8, 0.15), seed=3, **{"exposure": 0.7, **camera})


@pytest.mark.parametrize(("scene", "camera"), [(PAGE, {"bend": 5}), (CARD, {"exposure": 1.2})])
def test_glare_is_replaced_and_the_rest_is_untouched(scene, camera):
    truth, first = shoot(scene), first_shot(scene)
    fused, mask, report = fuse_with_report([first, second_shot(scene, **camera)])
    glare = glare_of(first, truth)
    assert psnr(first, truth, glare) < 15 and psnr(fused, truth, glare) > 32
    far = spot(scene, 0.33, 0.35) < 1e-4
    np.testing.assert_array_equal(fused[far], first[far])
    assert (mask[glare] == 255).mean() > 0.95
    assert report.recovered_share == pytest.approx(glare.mean(), rel=0.3)
    assert report.lost_share == 0


def test_shots_above_the_working_size_and_of_other_sizes_and_depths():
    def enlarged(image, factor):
        return cv2.resize(image, None, fx=factor, fy=factor, interpolation=cv2.INTER_CUBIC)

    truth, first = enlarged(shoot(CARD), 2), enlarged(first_shot(CARD), 2)
    fused = fuse([first.astype(np.uint16) * 257, np.rot90(enlarged(second_shot(CARD), 3.5))])
    assert fused.dtype == np.uint16
    assert psnr(fused / 257, truth, glare_of(first, truth)) > 30


@pytest.mark.parametrize("tip", [(0.7, 0.45), (0.36, 0.38)], ids=["apart", "under the glare"])
def test_a_finger_is_not_pulled_in(tip):
    touched, where = finger(CARD, *tip)
    fused, _, report = fuse_with_report([first_shot(CARD), second_shot(touched)])
    assert (shoot(CARD).astype(int) - fused)[where].max() < 20
    assert (report.lost_share > 0) == (tip[0] < 0.5)


def test_print_is_taken_from_a_shadow_without_the_shadow():
    shadow = np.zeros(PAGE.shape[:2], np.float32)
    shadow[:400, :260] = 0.35
    truth, first = shoot(PAGE), first_shot(PAGE)
    fused = fuse([first, second_shot(PAGE * (1 - blur(shadow, 8))[..., None])])
    assert psnr(fused, truth, glare_of(first, truth)) > 26
    assert psnr(fused, truth, shadow > 0) > 30


def test_common_glare_is_lost_and_goes_to_the_model_until_a_third_shot_shows_it(monkeypatch):
    monkeypatch.setattr(api, "load_cleaner", lambda model: HALVING)
    shots = [first_shot(PAGE), shoot(PAGE, lamp(PAGE, 0.33, 0.35), seed=5)]
    fused, _, report = fuse_with_report(shots)
    x, y = int(0.33 * PAGE.shape[1]), int(0.35 * PAGE.shape[0])
    left, top, right, bottom = report.lost_boxes[0]
    assert left < x < right and top < y < bottom
    assert fused[y, x].max() < 135
    assert fuse_with_report([*shots, second_shot(PAGE)]).report.lost_share == 0


def test_two_cards_that_differ_in_one_number_are_refused():
    def numbered(number):
        card = np.rint(CARD * 255).astype(np.uint8)
        cv2.putText(card, number, (330, 310), cv2.FONT_HERSHEY_SIMPLEX, 0.7, (20, 20, 20), 2)
        return card / np.float32(255)

    with pytest.raises(ShrError, match="shot 1 and shot 2 look alike, but their print differs"):
        fuse([first_shot(numbered("41072")), second_shot(numbered("78415"))])


@pytest.mark.parametrize(
    ("shots", "message"),
    [
        ([PAGE], "two or more shots, got 1"),
        (PAGE, "expected a list"),
        ([PAGE, PAGE], "the same picture"),
        ([PAGE, CARD], "cannot be aligned"),
        ([PAGE * 0 + 0.7, PAGE * 0 + 0.6], "cannot be aligned"),
        ([PAGE, PAGE[:20]], "shot 2: 440x20 is too small"),
    ],
)
def test_refusals(shots, message):
    with pytest.raises(ShrError, match=message):
        fuse(shots)
