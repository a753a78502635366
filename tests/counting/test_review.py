"""A person's word against the model's, over the photos that follow."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks.harness import catch, fed_trap
from tests.support.scenes import card, flies, moths, only_flies, sheet
from trapd.devices.simulated import weather
from trapd.markup import Mark
from trapd.service.requests import NewCard, Review
from trapd.store import reviews

SIZE = (2048, 1536) * 2


def open_page(trap, back=0):
    with trap.database.reading() as sql:
        latest = reviews.marked_cards(sql)[back]
        return latest.photo, reviews.markup_of(sql, latest.card)


def save(trap, photo, markup, marks):
    review = replace(markup, marks=marks).to_json().encode()
    return trap.trap.answer(Review(photo=photo), review).or_raise().count


def counted(markup):
    return [mark for mark in markup.marks if mark.name]


@pytest.mark.parametrize(
    ("kind", "picture"), [("sticky", card(flies(9))), ("light-sheet", sheet(moths(9)))]
)
def test_corrections_stand_through_later_photos_and_a_second_save_changes_nothing(kind, picture):
    with fed_trap(kind, settings="[camera]\nregion = [0.05, 0.1, 1, 1]") as trap:
        trap.show(picture)
        photo, markup = open_page(trap)
        first, second, third, *rest = counted(markup)
        unseen = Mark(0, (0.95, 0.93, 0.97, 0.95), "thrips")
        marks = [
            first._replace(name=None),
            second._replace(name=None),
            third._replace(name="thrips"),
            unseen,
            *rest,
        ]
        assert [save(trap, photo, markup, marks) for _ in range(2)] == [-1, 0]
        rng = np.random.default_rng(0)
        later = [trap.show(weather.shake(picture, rng)) for _ in range(3)]
        assert [(catch(summary), summary.adjustments) for summary in later] == [(0, [])] * 3
        assert save(trap, photo, markup, marks) == 0
        assert later[-1].present[first.name] == 6
        said = {mark.number: (mark.name, mark.model_said) for mark in open_page(trap)[1].marks}
        assert (said[first.number], said[third.number]) == (
            (None, first.name),
            ("thrips", third.name),
        )


def test_a_page_that_was_open_during_a_bump_and_a_new_catch_counts_nothing_twice():
    with fed_trap() as trap:
        trap.show(card(flies(8)))
        photo, markup = open_page(trap)
        later = trap.show(weather.move(card(flies(9)), 90, 40, 0))
        assert later.new == only_flies(1)
        ninth = Mark(0, tuple(map(float, flies(9)[-1].box / SIZE)), "other_insect")
        redrawn = [markup.marks[0]._replace(name=None), markup.marks[0]._replace(number=0)]
        assert save(trap, photo, markup, [*redrawn, *markup.marks[1:], ninth]) == 0
        assert len(counted(open_page(trap)[1])) == 9


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_an_insect_that_outlasts_a_change_of_card_is_removed_only_once(order):
    with fed_trap() as trap:
        trap.show(card(flies(6)))
        trap.trap.answer(NewCard(), b"")
        assert trap.show(card(flies(6))).card == 2
        pages = [open_page(trap, back) for back in order]
        gone = [[mark._replace(name=None) for mark in markup.marks] for _, markup in pages]
        assert [save(trap, *page, marks) for page, marks in zip(pages, gone, strict=True)] == [
            -6,
            0,
        ]
        assert trap.show(card(flies(6))).present == only_flies(0)


def test_what_is_no_insect_stays_so_when_it_shifts_and_when_the_tray_is_emptied():
    with fed_trap("light-tray") as trap:
        stuck, *rest = moths(7)
        trap.show(sheet([stuck, *rest]))
        photo, markup = open_page(trap)
        debris = min(markup.marks, key=lambda mark: np.abs(mark.box - stuck.box / SIZE).sum())
        assert save(trap, photo, markup, [debris._replace(name=None)]) == -1
        shifted = replace(stuck, x=stuck.x + 80, y=stuck.y + 80)
        assert catch(trap.show(sheet([shifted, *rest]))) == 0
        trap.trap.answer(NewCard(), b"")
        assert catch(trap.show(sheet([shifted]))) == 0
