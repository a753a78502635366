"""`trapctl model`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

from trapd.cli import kit
from trapd.cli.options import AsJson, config_if_any, config_of, model_named
from trapd.cli.output import Table, complain, print_json
from trapd.errors import TrapError
from trapd.text import printable
from trapdetect import ModelError
from trapdetect.choices import Architecture

app = typer.Typer(no_args_is_help=True, help="List, describe, install and retrain models.")


@app.command("list")
def list_models(context: typer.Context, as_json: AsJson = False) -> None:
    """The bundled models, those installed on this trap, and the architectures."""
    from trapd.service.models import installed_models
    from trapdetect.runtime import bundled_models

    config = config_if_any(context)
    sources = dict.fromkeys(bundled_models(), "bundled")
    if config:
        sources |= dict.fromkeys(map(str, installed_models(config)), "installed")
        sources.setdefault(config.model, "file")
    models: list[dict[str, Any]] = []
    for model, source in sources.items():
        in_config = bool(config and config.model == model)
        try:
            facts = _facts(model)
        except ModelError as error:
            facts = {"error": str(error)}
        models.append(facts | {"name": Path(model).stem, "source": source, "configured": in_config})
    if as_json:
        print_json({"models": models, "architectures": list(Architecture)})
        return
    headings = "Model", "From", "Architecture", "Classes"
    shown = Table(*headings, text=headings)
    for found in models:
        name = found["name"] + (" (configured)" if found["configured"] else "")
        what = found.get("architecture", "unusable"), ", ".join(found.get("classes", []))
        shown.add_row(*map(printable, (name, found["source"], *what)))
    shown.show()
    print(f"Architectures to train: {', '.join(Architecture)}", flush=True)
    for reason in filter(None, (found.get("error") for found in models)):
        complain(reason)


@app.command()
def info(
    context: typer.Context,
    name: Annotated[str, typer.Argument(help="An architecture, a model's name or an .onnx file.")],
    classes: Annotated[int, typer.Option(min=1, max=500, help="For an architecture.")] = 1,
    size: Annotated[
        int, typer.Option(min=32, max=8192, metavar="PX", help="For an architecture: its input.")
    ] = 416,
    as_json: AsJson = False,
) -> None:
    """Describe a model, or count an architecture's parameters and operations."""
    facts: dict[str, Any]
    if name.lower() in list(Architecture):
        with kit.training_kit():
            from trapdetect.training.cost import cost_of

            cost = cost_of(Architecture(name.lower()), classes, size)
        facts = {"architecture": name.lower(), "classes": classes, "size": size} | asdict(cost)
        lines = {
            "Parameters": f"{cost.parameters:,}",
            "GFLOPs": f"{cost.gflops:.2f} at {size} x {size} px",
            "Outputs": ", ".join(" x ".join(map(str, shape)) for shape in cost.outputs),
        }
    else:
        facts = _facts(model_named(context, name))
        counted = zip(facts["classes"], facts["thresholds"], strict=True)
        scale = facts["scale"]
        lines = {
            "Model": facts["identity"],
            "Network": f"{facts['architecture']}, {facts['precision']}",
            "Counts": ", ".join(f"{kind} from a score of {least}" for kind, least in counted),
            "Scale": f"{scale['frame_pixels'] / 1e6:.1f} MP, {scale['px_per_mm']:g} px/mm",
            "Background": facts["background"] or "as photographed",
        }
    if as_json:
        print_json(facts)
    else:
        print("\n".join(f"{key:<12}{printable(value)}" for key, value in lines.items()))


@app.command()
def install(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(help="An .onnx file from `trapctl train`.")],
    name: Annotated[str | None, typer.Option(help="Default: the file's.")] = None,
    replace: Annotated[bool, typer.Option("--replace", help="Over one of this name.")] = False,
    as_json: AsJson = False,
) -> None:
    """Check a model, and copy it into the trap's storage."""
    from trapd.service.models import install_model

    config, name = config_of(context), name or file.stem
    try:
        target = install_model(config, file, name, replace=replace)
    except OSError as error:
        raise TrapError(f"cannot write to {config.storage.dir}: {error.strerror}") from None
    if as_json:
        print_json({"name": name, "file": str(target)})
    elif config.model == str(target):
        print(f"Installed {name}. Restart the daemon to count with it.")
    else:
        print(f'Installed {name}. Set model = "{name}" under [detector], and restart the daemon.')


def _facts(model: str) -> dict[str, Any]:
    from trapdetect import Detector

    detector = Detector(model)
    return {"identity": detector.identity} | asdict(detector.description)
