"""The kit's named options. They stand apart so that a command line can list them without torch."""

from enum import StrEnum


class Architecture(StrEnum):
    COMPACT = "compact"
    YOLOLITE = "yololite"
    YOLOLITE_SG = "yololite-sg"
    YOLOLITE_CSG = "yololite-csg"
    EFFICIENTNET_PANET = "efficientnet-panet"


class Bundled(StrEnum):
    """The bundled models that `trapctl model retrain` makes."""

    STICKY_CARD = "sticky-card"
    GLUE_BOARD = "glue-board"
    LIGHT_SHEET = "light-sheet"


class Clustering(StrEnum):
    KMEANS = "k-means"
    KMEANS_PLUS = "k-means++"
    CIOU = "ciou"  # k-means, with CIoU in place of IoU


class LabelFormat(StrEnum):
    COCO = "coco"
    VOC = "voc"
    YOLO = "yolo"


class Split(StrEnum):
    TRAIN = "train"
    VAL = "val"
    TEST = "test"


class Exif(StrEnum):
    """What the labels do about a photo's EXIF rotation."""

    FOLLOW = "follow"
    IGNORE = "ignore"
