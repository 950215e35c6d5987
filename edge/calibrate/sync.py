"""Gathers pictures and angular rates, from a recording or live, and finds the offset between them."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from itertools import takewhile
from pathlib import Path

import numpy as np

from owcl.calibration.image_motion import SHORT_SIDE_PX, track
from owcl.calibration.sync import MAX_OFFSET_S, STRETCH_S, Offset, find_offset, liveliest_start
from owcl.errors import UserError
from owcl.home.folder import Home
from owcl.log import log
from owcl.model.jpeg import decode
from owcl.sensors.files.bag_files import bag_parts
from owcl.sensors.files.dataset_settings import settings_for
from owcl.sensors.files.imu.series import Series
from owcl.sensors.files.replay import find_files, gyro_beside_video, open_replay
from owcl.sensors.files.video.frames import read_ahead, read_pictures
from owcl.sensors.imu.serial_imu import SerialImu
from owcl.sensors.imu.settings import ImuSettings
from owcl.sensors.inputs import Frame, ImuSamples, Input, Tick
from owcl.sensors.live.camera import CameraSettings, open_camera
from owcl.sensors.live.source import LiveSource
from owcl.sensors.recording.reader import Recording

SHAKE_S = 10.0
MAX_FPS = 40.0


def offset_of_recording(path: Path, imu: ImuSettings) -> Offset:
    if not bag_parts(path) and not find_files(path).camera_folder:
        return _offset_of_video(path, imu)
    source = open_replay(path, MAX_FPS, imu)
    gyro = _gyro_of(source, path)
    start_t = liveliest_start(gyro, 0.0)
    offset = find_offset(track(_pictures(_stretch(_frames_of(source), start_t))), gyro)
    applied_s = source.info.camera_offset_s if isinstance(source, Recording) else 0.0
    return replace(offset, offset_s=offset.offset_s + applied_s)


def _offset_of_video(path: Path, imu: ImuSettings) -> Offset:
    files = find_files(path)
    if not files.video or (gyro := gyro_beside_video(files, settings_for(path, imu))) is None:
        raise UserError(
            f"{path}: sync needs a video with an IMU log of the same name, or an MCAP file of both"
        )
    start_t = liveliest_start(gyro, max(0.0, gyro.t[0] - MAX_OFFSET_S))
    pictures = takewhile(lambda each: each[0] <= start_t + STRETCH_S, read_pictures(files.video, MAX_FPS))
    return find_offset(track(read_ahead(each for each in pictures if each[0] >= start_t)), gyro)


def offset_of_sensors(
    camera: str, port: str, settings: CameraSettings, imu: ImuSettings, home: Home
) -> Offset:
    settings = settings.model_copy(update={"compressed_fps": MAX_FPS})
    with closing(SerialImu(port, imu, home, raw=True)) as device:
        source = LiveSource(open_camera(camera, settings), device)
        for line in source.description:
            log.info(line)
        log.info(f"Face a lit scene. Shake your head unevenly, sideways and up and down, for {SHAKE_S:g} s.")
        inputs = list(takewhile(lambda item: not isinstance(item, Tick) or item.t <= SHAKE_S, source))
    return find_offset(track(_pictures(_frames_of(inputs))), _gyro_of(inputs, port))


def _gyro_of(inputs: Iterable[Input], name: object) -> Series:
    blocks = [item for item in inputs if isinstance(item, ImuSamples)]
    if not blocks:
        raise UserError(f"{name} has no IMU samples, and sync needs both sensors")
    return Series(np.concatenate([b.t for b in blocks]), np.concatenate([b.values[:, 3:] for b in blocks]))


def _frames_of(inputs: Iterable[Input]) -> Iterator[Frame]:
    return (item for item in inputs if isinstance(item, Frame))


def _stretch(frames: Iterable[Frame], start_t: float) -> Iterator[Frame]:
    return (f for f in takewhile(lambda frame: frame.t <= start_t + STRETCH_S, frames) if f.t >= start_t)


def _pictures(frames: Iterable[Frame]) -> Iterator[tuple[float, np.ndarray]]:
    return ((f.t, picture) for f in frames if (picture := decode(f.jpeg, SHORT_SIDE_PX)) is not None)
