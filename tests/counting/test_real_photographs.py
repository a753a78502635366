"""Short forms of benchmarks/counting.py."""

import pytest

from benchmarks import counting


def test_timelines_add_up_to_the_final_cards(data):
    results = [counting.timelines(data, cards=6, photos=7, seed=seed) for seed in (1, 2)]
    for result in results:
        assert result["trapwatch"] == pytest.approx(result["detector_on_last_photos"], rel=0.05)
        assert (result["missed"], result["invented"]) == (0, 0)
    # Shake costs the detector about 3%, and chance moves one short history by 2% more.
    counted = sum(result["trapwatch"] for result in results)
    assert counted == pytest.approx(sum(r["detector_on_final_cards"] for r in results), rel=0.05)


def test_an_unchanged_card_adds_next_to_nothing(data):
    for card in counting.unchanged(data, cards=2, photos=25, seed=1).values():
        assert abs(card["added"]) <= 0.02 * card["first"]


def test_an_empty_card_seen_by_a_pi_catches_next_to_nothing(data):
    result = counting.empty_card(data)
    assert result["catch"] <= 2
    assert (result["usable"], result["cards"]) == (5, 1)


def test_the_individuals_of_a_real_night(data):
    result = counting.labelled_night(data)
    assert result["counted"] == pytest.approx(result["truth"], rel=0.1)
