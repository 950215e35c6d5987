"""Data sets of still images: LABEL/NAME.png, either directly or under train/, val/ and test/."""

from collections.abc import Iterator
from pathlib import Path

import cv2

from owcl.datasets.clip_folder import LabelledClip
from owcl.errors import UserError
from owcl.files import read_limited
from owcl.log import log
from owcl.model.jpeg import STORED_SHORT_SIDE_PX
from owcl.sensors.files.pictures import IMAGE_SUFFIXES, MAX_IMAGE_BYTES, decode_picture
from owcl.sensors.files.video.frames import VIDEO_SUFFIXES
from owcl.sensors.inputs import Frame, Input
from owcl.sensors.windows import MIN_CLIP_S

_FOLDS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("val", "valid", "validation"), "val"),
    **dict.fromkeys(("test", "testing"), "test"),
}
_RECORDING_SUFFIXES = (*VIDEO_SUFFIXES, ".csv", ".mcap")
# The usual colour subsampling would take three quarters of the colour from a picture of 32 pixels.
_NEAR_LOSSLESS = (
    *(cv2.IMWRITE_JPEG_QUALITY, 100),
    *(cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444),
)


def is_image_folder(folder: Path) -> bool:
    """Pictures beside recordings are thumbnails, so one recording makes it a clip folder."""
    suffixes = {path.suffix.lower() for _, label in _label_folders(folder) for path in _visible(label)}
    return not suffixes.isdisjoint(IMAGE_SUFFIXES) and suffixes.isdisjoint(_RECORDING_SUFFIXES)


def read_image_folder(folder: Path) -> list[LabelledClip]:
    """Each image is a clip, and a group of its own."""
    clips = [
        LabelledClip(path, label.name, path.relative_to(folder).as_posix(), fold)
        for fold, label in _label_folders(folder)
        for path in _visible(label)
        if path.suffix.lower() in IMAGE_SUFFIXES
    ]
    trained = {clip.label for clip in clips if clip.fold in (None, "train")}
    if untrained := {clip.label for clip in clips} - trained:
        raise UserError(
            f"{folder} has no training image of '{min(untrained)}'. Add some, or correct the folder's name."
        )
    return clips


def inputs_of(clip: LabelledClip) -> Iterator[Input]:
    """The picture as the shortest clip, whose one frame fills its window. Nothing if it does not decode."""
    image = decode_picture(read_limited(clip.path, MAX_IMAGE_BYTES))
    if image is None:
        log.warning(f"{clip.path} is damaged, too large, or no image")
        return
    if (scale := STORED_SHORT_SIDE_PX / min(image.shape[:2])) < 1:
        image = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    yield Frame(MIN_CLIP_S, cv2.imencode(".jpg", image, _NEAR_LOSSLESS)[1].tobytes())


def _label_folders(folder: Path) -> Iterator[tuple[str | None, Path]]:
    """Each with its fold. As in ImageNet, val/ is the test set where test/ has no labels."""
    parts = {_FOLDS[path.name.lower()]: path for path in _folders(folder) if path.name.lower() in _FOLDS}
    labels = {fold: _folders(path) for fold, path in parts.items()}
    if not labels.get("train"):  # "train" may be a class, as it is in CIFAR-100
        yield from ((None, label) for label in _folders(folder))
        return
    if not labels.get("test"):
        labels["test"] = labels.pop("val", [])
    yield from ((fold, label) for fold, own in labels.items() for label in own)


def _folders(folder: Path) -> list[Path]:
    return [path for path in _visible(folder) if path.is_dir() and not path.name.startswith("_")]


def _visible(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if not path.name.startswith("."))
