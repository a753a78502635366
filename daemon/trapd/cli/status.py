"""`trapctl status`."""

import json
from collections.abc import Iterator
from dataclasses import asdict
from datetime import datetime, tzinfo
from typing import TYPE_CHECKING

import typer

from trapd.cli.options import AsJson, config_of
from trapd.cli.output import local
from trapd.days import in_utc, now
from trapd.tally import Kind
from trapd.text import printable
from trapd.units import spoken

if TYPE_CHECKING:
    from trapd.service.health import CardHealth, Health


def status(context: typer.Context, as_json: AsJson = False) -> None:
    """The trap at a glance. Exits with 1 if something is wrong."""
    from trapd.service.control import ask_pulse
    from trapd.service.health import assess
    from trapd.store.reader import reading

    config = config_of(context)
    pulse = ask_pulse(config.storage.dir)
    with reading(config.storage.dir) as connection:
        health = assess(config, connection, pulse)

    if as_json:
        print(json.dumps(asdict(health), default=in_utc))
    else:
        verdict, colour = ("needs attention", "red") if health.problems else ("all well", "green")
        if health.alerts and not health.problems:
            verdict, colour = "working, with alerts", "magenta"
        typer.secho(f"{health.trap} ({health.kind}): {verdict}", fg=colour, bold=True)
        for label, text in _lines(health, config.trap.timezone):
            print(f"  {label:<12}{printable(text)}")
        for problem in health.problems:
            typer.secho(f"problem: {printable(problem)}", fg="red")
        for alert in health.alerts:
            typer.secho(f"alert: {printable(alert)}", fg="magenta")
        for note in health.notes:
            typer.secho(f"note: {note}", fg="yellow")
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
    if health.celsius is not None:
        damp = "" if health.humidity is None else f", {health.humidity:.0f}% RH"
        yield "Air", f"{health.celsius:.1f} °C{damp}"
    if health.cpu_celsius is not None:
        yield "CPU", f"{health.cpu_celsius:.0f} °C"
    yield "Clock", "set from the network" if health.clock_trusted else "not set from the network"


def _fullness(card: "CardHealth", zone: tzinfo) -> str:
    outlook = f", full by about {card.full_by.astimezone(zone):%Y-%m-%d}" if card.full_by else ""
    return f"{card.cover:.0%} covered{outlook}"
