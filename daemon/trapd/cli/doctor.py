"""`trapctl doctor`."""

import typer

from trapd.cli.options import AsJson, config_of
from trapd.cli.output import print_json
from trapd.text import printable

_COLOURS = {"ok": "green", "warning": "yellow", "failed": "red", "skipped": None}


def doctor(context: typer.Context, as_json: AsJson = False) -> None:
    """Check every part of the trap, and say how to fix it. Exits with 1 if one fails."""
    from trapd.service.doctor import Doctor, State
    from trapd.service.writer import writer

    config, findings = config_of(context), {}
    with writer(config) as answer:
        for name, finding in Doctor(config, answer).examine():
            findings[name] = finding
            if not as_json:
                state = typer.style(f"{finding.state:<9}", fg=_COLOURS[finding.state])
                typer.echo(f"{name:<10}{state}{printable(finding.detail)}")
                if finding.fix:
                    print(f"{'':<10}{'fix:':<9}{printable(finding.fix)}")
    if as_json:
        print_json({name: vars(finding) for name, finding in findings.items()})
    if any(finding.state is State.FAILED for finding in findings.values()):
        raise typer.Exit(1)
