"""How each bundled model is made. Their cards say where the sets come from."""

from pathlib import Path

from trapdetect.choices import Bundled
from trapdetect.datasets.augmentation import ANY_CARD, ANY_SHEET
from trapdetect.training.plan import Plan


def plan_for(model: Bundled, data: Path, out: Path) -> Plan:
    match model:
        case Bundled.STICKY_CARD:
            sets = data / "yellow-cards", data / "greenhouse"
            # Whiteflies are boxed at 16 px on some cards and 28 on others.
            return Plan(
                sets,
                out,
                steps=80_000,
                augmentation=ANY_CARD,
                donors=(data / "light-sheet/train",),
                least_box=("whitefly", 25),
            )
        case Bundled.GLUE_BOARD:
            boards = (data / "glue-boards",)
            return Plan(boards, out, start_from=Bundled.STICKY_CARD, steps=6_000, megapixels=5.2)
        case Bundled.LIGHT_SHEET:
            return Plan(
                (data / "light-sheet",),
                out,
                start_from=Bundled.STICKY_CARD,
                steps=8_000,
                megapixels=2,
                px_per_mm=5.8,
                donors=(data / "yellow-cards/train", data / "glue-boards/train"),
                augmentation=ANY_SHEET,
            )
