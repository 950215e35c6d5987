"""The sensors that the CPU benchmarks share: a 640x480 camera at 30 fps, and a simulated IMU at 200 Hz."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from zipfile import ZipFile

import cv2
import numpy as np

from owcl.model.jpeg import compress
from owcl.sensors.files.video.frames import read_pictures
from owcl.sensors.simulator.port import witmotion_packets
from owcl.sensors.simulator.wearer import Wearer

FPS = 30
FILM_FPS = 5  # a film's pictures are each shown several times. No two that are decoded are the same.
IMU_RATE_HZ = 200
SERIAL_BATCH_S = 0.016
SIZE_PX = (640, 480)
FILM_S = 160


def real_film(videos: Path, scratch: Path) -> Path:
    """An archive of JPEGs: the videos in a folder, or some of each of its folders, end to end."""
    film = scratch / f"{videos.name}.zip"
    if not film.exists():
        paths = sorted(videos.rglob("*.mp4"))
        paths = paths[:: 1 + len(paths) // 60]
        pictures = (picture for path in paths for _, picture in read_pictures(path, FILM_FPS))
        _write_film(film, (cv2.resize(each, SIZE_PX, interpolation=cv2.INTER_CUBIC) for each in pictures))
    return film


def simulated_film(scratch: Path) -> Path:
    """With sensor noise, which makes a JPEG as large and as slow to decode as a webcam's."""
    wearer, random = Wearer([("walking", 10)], size_px=SIZE_PX), np.random.default_rng(0)
    images = (wearer.image(index / FILM_FPS) for index in range(13))
    noisy = (cv2.add(image, random.integers(0, 11, image.shape, np.uint8)) for image in images)
    return _write_film(scratch / "simulated.zip", noisy)


def _write_film(film: Path, pictures: Iterable[np.ndarray]) -> Path:
    with ZipFile(film, "w") as archive:
        for index, picture in zip(range(FILM_S * FILM_FPS), pictures, strict=False):
            archive.writestr(f"{index}.jpg", compress(picture))
    return film


def imu_packets(seconds: float) -> Iterator[tuple[float, bytes]]:
    return witmotion_packets(Wearer([("walking", seconds)]).imu(IMU_RATE_HZ))
