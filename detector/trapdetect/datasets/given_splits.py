"""The splits that a dataset comes with: in lists of photos, in data.yaml, or as folders."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PureWindowsPath

from trapdetect.choices import Split
from trapdetect.datasets.entries import Entry, Problems, read_lines
from trapdetect.datasets.folder import Folder, split_named
from trapdetect.datasets.yolo import read_settings
from trapdetect.errors import DatasetError


class GivenSplits:
    def __init__(self, folder: Folder, problems: Problems) -> None:
        self._folder = folder
        self._listed: dict[Path, Split] = {}
        lists = [(split_named(f.stem), f) for f in folder.with_suffix(".txt")]
        sources = [(s, file) for s, file in lists if s and not folder.has_photo(file.stem)]
        for file in folder.with_suffix(".yaml", ".yml"):
            with problems.noted(file):
                sources += _in_settings(file)
        # A photo in two splits is trained on, so it cannot also be a fair test.
        for split, source in sorted(sources, key=lambda pair: list(Split).index(pair[0])):
            with problems.noted(source):
                photos = self._photos_in(source)
                if twice := [p for p in photos if self._listed.setdefault(p, split) is not split]:
                    problems.warnings.append(
                        f"{source}: photos left out of {split} for being in another split too: "
                        f"{len(twice)}, such as {twice[0]}"
                    )

    def of(self, entry: Entry) -> Split | None:
        names = *self._folder.folders_of(entry.photo), *self._folder.folders_of(entry.file)
        own_name = [] if entry.file.stem == entry.photo.stem else [entry.file.stem]
        return self._listed.get(entry.photo) or split_named(*names, *own_name)

    def _photos_in(self, source: Path) -> Iterator[Path]:
        if source.is_dir():
            yield from (photo for photo in self._folder.photos if source in photo.parents)
        elif source.is_file():
            for _, line in read_lines(source):
                with suppress(DatasetError):  # a list may outlive its photos, and holds no labels
                    yield self._folder.photo_named(line, by=source)


def _in_settings(file: Path) -> Iterator[tuple[Split, Path]]:
    for key, value in read_settings(file).items():
        for written in value if isinstance(value, list) else [value]:
            if (split := split_named(key)) and isinstance(written, str):
                # The path may start on another computer or, from Roboflow, a level too high.
                parts = [part for part in PureWindowsPath(written).parts if part.strip("\\.")]
                tails = (file.parent.joinpath(*parts[start:]) for start in range(len(parts)))
                if found := next((tail for tail in tails if os.path.exists(tail)), None):
                    yield split, found
