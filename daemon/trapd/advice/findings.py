"""Applies the grower's rules, and the few that every trap has, to a situation."""

from collections.abc import Iterator
from datetime import date, datetime, timedelta

from trapd.advice.pests import Outlook, outlooks
from trapd.advice.situation import Situation
from trapd.agronomy.alerts import Concern, Finding
from trapd.agronomy.logbook import Deed
from trapd.config.advice import Pest, Ratio, Threshold, Trend
from trapd.units import spoken

_EASED = 0.75  # of what raised a ratio's alert, at which it clears
_NEWS_FOR = timedelta(days=7)
_WEATHER_LATE = timedelta(days=4)
_BLIND_AFTER = timedelta(days=1)


def of_the_catch(situation: Situation) -> Iterator[Finding]:
    rules = situation.rules
    yield from (_threshold(rule, situation) for rule in rules.threshold)
    yield from (_trend(rule, situation) for rule in rules.trend)
    yield from (_ratio(rule, situation) for rule in rules.ratio)
    for pest, outlook in zip(rules.pest, outlooks(situation), strict=True):
        yield from _milestones(pest, outlook, situation.today)


def of_the_trap(situation: Situation) -> Iterator[Finding]:
    status = situation.status
    if status.card is not None:  # it stays open until the card is changed, however cover flickers
        text = f"card {status.card} is full, and counts on it run low; change it"
        yield Finding(Concern.CARD_FULL, f"card {status.card}", status.card_full or None, text)
    if (due := lure_due(situation)) and due <= situation.now:
        day = f"{due.astimezone(situation.zone):%Y-%m-%d}"
        yield Finding(Concern.LURE_DUE, day, True, f"the lure was due to be changed on {day}")
    yield _blindness(situation)


def lure_due(situation: Situation) -> datetime | None:
    changes = [entry.time for entry in situation.log if entry.kind is Deed.LURE]
    days = situation.status.lure_days
    return changes[-1] + timedelta(days) if changes and days else None


def _verdict(*, raises: bool, clears: bool) -> bool | None:
    return True if raises else False if clears else None


def _threshold(rule: Threshold, situation: Situation) -> Finding:
    """A gap can only hide catch, so it stops an alert from clearing but not from being raised."""
    seen, window = situation.latest(rule.within), spoken(rule.within)
    holds, text = None, ""
    if (catch := seen.of([rule.name])) is not None:
        clears = seen.is_well_watched and catch <= rule.clears_at
        holds = _verdict(raises=catch >= rule.catch, clears=clears)
        text = f"{catch} {rule.name} in {window}; the threshold is {rule.catch}"
    return Finding(Concern.THRESHOLD, f"{rule.name} {rule.catch} in {window}", holds, text)


def _trend(rule: Trend, situation: Situation) -> Finding:
    seen, before = (situation.latest(rule.within, back) for back in (0, 1))
    catch, earlier, window = seen.of([rule.name]), before.of([rule.name]), spoken(rule.within)
    holds, text = None, ""
    if (
        catch is not None
        and earlier is not None
        and seen.is_well_watched
        and before.is_well_watched
    ):
        rate, earlier_rate = catch / seen.watched, earlier / before.watched
        raises = catch >= rule.at_least and rate >= rule.factor * earlier_rate
        holds = _verdict(raises=raises, clears=rate <= earlier_rate)
        text = f"{catch} {rule.name} in {window}, against {earlier} in the {window} before"
    return Finding(Concern.RISING, f"{rule.name} x{rule.factor:g} in {window}", holds, text)


def _ratio(rule: Ratio, situation: Situation) -> Finding:
    seen, window = situation.latest(rule.within), spoken(rule.within)
    pests, helpers = seen.of(rule.pests), seen.of(rule.beneficials)
    named = " + ".join(rule.pests), " + ".join(rule.beneficials)
    holds, text = None, ""
    if pests is not None and helpers is not None and seen.is_well_watched:
        raises = pests >= rule.at_least and pests > rule.above * helpers
        clears = pests <= _EASED * max(rule.above * helpers, rule.at_least)
        holds = _verdict(raises=raises, clears=clears)
        text = (
            f"{pests} {named[0]} to {helpers} {named[1]} in {window}; the limit is {rule.above:g}:1"
        )
    return Finding(Concern.RATIO, f"{' to '.join(named)} {rule.above:g} in {window}", holds, text)


def _milestones(rule: Pest, outlook: Outlook, today: date) -> Iterator[Finding]:
    """Their subjects name the season, so that a biofix that moves repeats no news."""
    pest, heat, lately = rule.name, outlook.development, today - _NEWS_FOR
    this_year = f"{pest} {rule.season_of(today)}"
    if (since := outlook.flying_since) and (since >= lately - _NEWS_FOR or not outlook.biofix):
        text = f"{pest}: the first sustained catch began on {since}"
        if not outlook.biofix:
            text = f"{pest} was already flying on {since}; set its biofix by hand"
        yield Finding(Concern.BIOFIX, this_year, True, text)
    if heat is None:
        return
    if today - heat.known_until > _WEATHER_LATE and not all(s.reached for s in heat.stages):
        text = f"{pest}: no temperatures since {heat.known_until}, so its stages will be late"
        yield Finding(Concern.SILENT, f"weather for {pest}", True, text)
    for stage in heat.stages:
        if stage.reached and stage.reached >= lately:
            when = f"{'by' if heat.missing_days else 'on'} {stage.reached}"
            text = (
                f"{pest}: {stage.name} ({stage.degree_days:g} °{rule.unit}-days) was reached {when}"
            )
            yield Finding(Concern.STAGE, f"{this_year} {stage.name}", True, text)


def _blindness(situation: Situation) -> Finding:
    """The trap runs, but has had no usable photo for a day beyond its usual wait."""
    status, good = situation.status, situation.good
    holds, text = None, ""
    if situation.photos and not status.paused_until:
        last = good[-1] if good else situation.photos[0]
        wait = max(
            last.time - (last.watched_from or last.time),
            (status.next_capture or status.time) - status.time,
        )
        holds = status.time - last.time > _BLIND_AFTER + wait
        when = f"{last.time.astimezone(situation.zone):%Y-%m-%d %H:%M}"
        text = f"no usable photo since {when}" if holds else "there are usable photos again"
    return Finding(Concern.SILENT, "photos", holds, text)
