"""Pascal VOC labels: an XML file for each photo."""

from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from trapdetect.datasets.entries import (
    Entry,
    Label,
    Problems,
    class_name,
    flag,
    number,
    read_bytes,
    rotated,
    stated_size,
)
from trapdetect.datasets.folder import Folder
from trapdetect.datasets.labels import Dataset, LabelledPhoto
from trapdetect.errors import DatasetError

_EDGES = "xmin", "ymin", "xmax", "ymax"


def read(folder: Folder, problems: Problems) -> Iterator[Entry]:
    for file in folder.with_suffix(".xml"):
        with problems.noted(file):
            root = _parse(file)
            if root.tag == "annotation":
                yield _entry(root, file, folder)
            elif root.tag == "annotations":
                problems.warnings.append(
                    f"{file} is not VOC, and is left out; CVAT exports VOC too"
                )


def _parse(file: Path) -> Element:
    try:
        root = ElementTree.fromstring(read_bytes(file).lstrip())
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise DatasetError(f"its XML is damaged: {error}") from None
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2].lower()
    return root


def _entry(root: Element, file: Path, folder: Folder) -> Entry:
    # The stem comes first: `filename` is often a placeholder, or from before a renaming.
    named = root.findtext("filename")
    if named and not folder.has_photo(file.stem):
        photo = folder.photo_named(named, by=file)
    else:
        photo = folder.photo_for(file)
    labels = [_label(item, index) for index, item in enumerate(root.findall("object"), 1)]
    size = stated_size(root.findtext("size/width"), root.findtext("size/height"))
    return Entry(file, photo, labels, size)


def _label(item: Element, index: int) -> Label:
    try:
        if missing := [edge for edge in _EDGES if item.find(f"bndbox/{edge}") is None]:
            raise DatasetError(f"its bndbox has no {missing[0]}")
        x1, y1, x2, y2 = (number(item.findtext(f"bndbox/{edge}")) for edge in _EDGES)
        name = class_name(item.findtext("name"))
        angle = item.findtext("attributes/attribute[name='rotation']/value")
        box = rotated((x1, y1, x2, y2), angle)
    except DatasetError as error:
        raise DatasetError(f"object {index}: {error}") from None
    return Label(name, box, flag(item.findtext("difficult")))


def photo_folder(part: Path) -> Path:
    return part


def write(dataset: Dataset, root: Path) -> None:
    for photo in dataset.photos:
        tree = ElementTree.ElementTree(_annotation(photo))
        ElementTree.indent(tree)
        tree.write(photo.path.with_suffix(".xml"), encoding="utf-8")


def _annotation(photo: LabelledPhoto) -> Element:
    root = _element("annotation", filename=photo.path.name)
    root.append(_element("size", width=photo.size[0], height=photo.size[1], depth=3))
    for name, box, ignored in zip(photo.names, photo.boxes, photo.ignored, strict=True):
        item = _element("object", name=name, truncated=0, difficult=int(ignored))
        edges = (f"{round(float(edge), 2):g}" for edge in box)
        item.append(_element("bndbox", **dict(zip(_EDGES, edges, strict=True))))
        root.append(item)
    return root


def _element(tag: str, **children: object) -> Element:
    element = Element(tag)
    for name, value in children.items():
        ElementTree.SubElement(element, name).text = str(value)
    return element
