"""`trapctl status`."""

from collections.abc import Iterator
from datetime import datetime, tzinfo
from typing import TYPE_CHECKING

import typer

from trapd.cli.options import AsJson, config_of
from trapd.cli.output import console, local
from trapd.days import now
from trapd.tally import Kind
from trapd.text import printable
from trapd.units import spoken

if TYPE_CHECKING:
    from trapd.service.health import CardHealth, Health


def status(context: typer.Context, as_json: AsJson = False) -> None:
    """The trap at a glance. Exits with 1 if something is wrong."""
    from trapd.service.control import ask_daemon
    from trapd.service.health import assess
    from trapd.service.requests import AskPulse
    from trapd.store.database import reading

    config = config_of(context)
    reply = ask_daemon(config.storage.dir, AskPulse(), timeout=5)
    with reading(config.storage.dir) as session:
        health = assess(config, session, reply.pulse if reply else None)

    if as_json:
        print(health.model_dump_json())
    else:
        verdict, colour = ("needs attention", "red") if health.problems else ("all well", "green")
        console().print(f"{health.trap} ({health.kind}): {verdict}", style=f"bold {colour}")
        for label, text in _lines(health, config.trap.timezone):
            print(f"  {label:<12}{printable(text)}")
        for problem in health.problems:
            console().print(f"problem: {printable(problem)}", style="red")
        for note in health.notes:
            console().print(f"note: {note}", style="yellow")
    if health.problems:
        raise typer.Exit(1)


def _lines(health: "Health", zone: tzinfo) -> Iterator[tuple[str, str]]:
    from trapd.service.wording import describe_counts

    def when(time: datetime) -> str:
        apart = spoken(time - now())
        return f"{local(time, zone)} ({f'in {apart}' if time > now() else f'{apart} ago'})"

    yield "Daemon", "running" if health.running else "not running"
    if health.paused_until:
        yield "Paused", f"until {when(health.paused_until)}"
    last = health.last_capture
    yield "Last photo", f"{when(last.time)}, {last.quality}" if last else "none yet"
    yield "Next photo", when(health.next_capture) if health.next_capture else "none planned"
    catch = "no usable photo" if health.today is None else f"new: {describe_counts(health.today)}"
    yield "Today" if health.kind is Kind.STICKY else "Since noon", catch
    if card := health.card:
        holding = f"{describe_counts(card.present)}; {_fullness(card, zone)}"
        yield f"{'Card' if health.kind is Kind.STICKY else 'Load'} {card.id}", holding
    if health.lamp_on is not None:
        yield "Lamp", "on" if health.lamp_on else "off"
    if broker := health.broker:
        yield "Broker", f"{broker.url}, {'connected' if broker.connected else 'not connected'}"
        yield "Queue", f"{health.outbox} waiting"
    else:
        yield "Broker", "none set; the trap works alone"
    yield "Disk", f"{health.disk_free / 1e9:.1f} GB free; {health.captures} captures stored"


def _fullness(card: "CardHealth", zone: tzinfo) -> str:
    outlook = f", full by about {card.full_by.astimezone(zone):%Y-%m-%d}" if card.full_by else ""
    return f"{card.cover:.0%} covered{outlook}"
