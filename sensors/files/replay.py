"""Opens anything that can be replayed or trained on."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from owcl.errors import UserError
from owcl.files import is_there
from owcl.log import log
from owcl.model.window import HOP_S
from owcl.sensors.files.account import Account, listed
from owcl.sensors.files.bag_files import METADATA, bag_parts, parts_in
from owcl.sensors.files.camera_folder import CameraFolder, camera_folder_in
from owcl.sensors.files.dataset_settings import DatasetSettings, settings_for
from owcl.sensors.files.export_folder import files_in, recording_in
from owcl.sensors.files.imu.merged import with_losses
from owcl.sensors.files.imu.readings import ImuReadings, ImuTracks
from owcl.sensors.files.imu.series import Series, concatenated
from owcl.sensors.files.imu.track import Losses
from owcl.sensors.files.imu_csv import read_imu_log
from owcl.sensors.files.imu_files import Files, files_of, is_labels_file
from owcl.sensors.files.ros_bag import RosBag
from owcl.sensors.files.video.containers import camera_time, tracks_of
from owcl.sensors.files.video.frames import duration_s, read_ahead, read_video
from owcl.sensors.files.video.gopro import GOPRO_TRACK, read_gopro_imu
from owcl.sensors.imu.settings import ImuLayout
from owcl.sensors.inputs import Frame, Input, SensorEvent, Source
from owcl.sensors.recording.format import first_part
from owcl.sensors.recording.reader import Recording, is_own_recording

SAMPLED_FPS = 1 / HOP_S
MAX_LEAD_S = 3600.0  # of a log over its video

_BOOKKEEPING_TRACKS = ("tmcd", "fdsc")  # a time code, and a GoPro's data for repairs
_LARGEST_COUNT = 1 << 24
_warned: set[tuple[Path, str]] = set()


def open_replay(path: Path, max_fps: float = SAMPLED_FPS, imu: ImuLayout | None = None) -> Source:
    """`max_fps` caps the frames that need compressing; by default only the encoder's are kept.

    `imu` declares what a log does not state, as a dataset.yaml near it does.
    """
    source = open_files(path, max_fps, imu)
    if not isinstance(source, Recording) and source.account.check:
        for doubt in source.account.check.misreadings:
            _warn_once((path.parent, doubt), f"the IMU of {path} {doubt}")
    return source


def open_to_learn(path: Path, max_fps: float = SAMPLED_FPS, imu: ImuLayout | None = None) -> Source:
    """Teaching and training show no description and no events, so this warns of what is left out."""
    source = open_replay(path, max_fps, imu)
    return _Watched(source, path) if isinstance(source, RosBag | VideoAndLog) else source


class _Watched:
    def __init__(self, source: "RosBag | VideoAndLog", path: Path) -> None:
        self._source, self._path = source, path
        self.description, self.started_at = source.description, source.started_at
        if left_out := listed(source.account.left_out):
            _warn_once((path.parent, left_out.replace(path.stem, "")), f"{path}: left out: {left_out}")

    def __iter__(self) -> Iterator[Input]:
        for item in self._source:
            if isinstance(item, SensorEvent):
                _warn_once((self._path, item.sensor), f"{self._path}: dropped {item.count:,}: {item.detail}")
            yield item


def _warn_once(kind: tuple[Path, str], text: str) -> None:
    """The clips of a data set tend to have the same fault, and are read more than once."""
    if kind not in _warned:
        _warned.add(kind)
        log.warning("%s", text)


def open_files(path: Path, max_fps: float, imu: ImuLayout | None) -> "Recording | RosBag | VideoAndLog":
    """As `open_replay`, but its doubts stay in its account."""
    parts = bag_parts(path) or (_lone_parts(path) if path.is_dir() else [])
    if parts and is_own_recording(parts[0]):
        return Recording(parts[0])
    settings = settings_for(path, imu)
    if parts or ((path / METADATA).is_file() and not files_in(path)):
        return RosBag(path, parts, max_fps, settings)
    return VideoAndLog(find_files(path), max_fps, settings)


def started_at(source: Source) -> float | None:
    """The Unix time of a replay's t = 0, if its files show it."""
    if isinstance(source, Recording):
        return source.info.origin_ns / 1e9
    return source.started_at if isinstance(source, RosBag | VideoAndLog | _Watched) else None


def _lone_parts(folder: Path) -> list[Path]:
    """The MCAP files of a folder with no metadata.yaml, as a recorder that was killed leaves it."""
    if not (parts := parts_in(folder)) or files_in(folder):
        return []
    firsts = {
        first_part(part).name if is_own_recording(part) else re.sub(r"_\d+\.", ".", part.name)
        for part in parts
    }
    if len(firsts) > 1:
        raise UserError(
            f"{folder} holds {len(firsts):,} recordings: {listed(sorted(firsts))}. Give one of them."
        )
    return parts


def find_files(path: Path) -> Files:
    if path.is_dir():
        has_logs = (files := files_in(path)) and files.logs
        return Files(camera_folder=path) if not has_logs and camera_folder_in(path) else recording_in(path)
    if not (is_there(path) and path.is_file()):
        raise UserError(f"{path} is not a file. Give an MCAP file, a video or an IMU CSV.")
    if is_labels_file(path):
        raise UserError(f"{path} holds labels. Give the recording of the same name.")
    return files_of(path)


class VideoAndLog:
    """A camera's video or pictures with an IMU's logs or its track in that video, or either alone."""

    def __init__(self, files: Files, max_fps: float, settings: DatasetSettings) -> None:
        self._video, self._max_fps = files.video, max_fps
        self._folder = CameraFolder(files.camera_folder) if files.camera_folder else None
        self.account = account = Account(str(files.video or files.camera_folder or ""))
        account.left_out += files.left_out
        tracks = _imu_tracks(files, settings, account)
        self._imu = ImuReadings(tracks, settings, account) if tracks else None
        self._origin_t = 0.0  # on the IMU's clock
        self._folder_origin_t = self._folder.first_t if self._folder else 0.0  # on the camera's
        self.started_at: float | None = None
        if tracks and self._imu:
            if self._folder:
                self._align_folder(self._folder, tracks, self._imu.first_t)
            else:
                self._origin_t = _log_origin(tracks, self._imu.first_t, files.video, account)
            if tracks.epoch_s is not None:
                self.started_at = tracks.epoch_s + self._origin_t
            elif tracks.counts_from_video and files.video:
                self.started_at = camera_time(files.video)
        if self._folder and self._folder.is_unix_time:
            self.started_at = self._folder_origin_t
        self.first_frame_t = self._folder.first_t - self._folder_origin_t if self._folder else 0.0
        self.description = account.description()

    def _align_folder(self, folder: CameraFolder, tracks: ImuTracks, first_sample_t: float) -> None:
        ahead_s = (tracks.epoch_s or 0.0) if folder.is_unix_time else 0.0
        first_frame_t = folder.first_t - ahead_s
        if abs(first_frame_t - first_sample_t) > max(MAX_LEAD_S, folder.last_t - folder.first_t):
            self.account.notes.append(
                "its first sample is taken to be at the first picture, as they share no clock"
            )
            self._origin_t = first_sample_t
            return
        first_t = min(first_frame_t, first_sample_t)
        self._origin_t = 0.0 if 0 <= first_t < HOP_S else first_t
        self._folder_origin_t = self._origin_t + ahead_s

    def __iter__(self) -> Iterator[Input]:
        lost = Losses()
        frames: Iterator[Frame] = iter(())
        if self._video:
            frames = read_ahead(read_video(self._video, self._max_fps, lost))
        elif self._folder:
            frames = read_ahead(self._folder.frames(self._max_fps, self._folder_origin_t, lost))
        return with_losses(frames, lost, self._imu, self._origin_t)


def gyro_beside_video(files: Files, settings: DatasetSettings) -> Series | None:
    """The angular rate in the file's own unit, on the video's clock. It needs no accelerometer."""
    if (tracks := _imu_tracks(files, settings, Account())) is None:
        return None
    _, track = tracks.require("gyro")
    gyro = concatenated([track.sensor("gyro", block) for block in track.blocks(Losses())])
    origin_t = _log_origin(tracks, float(gyro.t[0]), files.video, Account())
    return Series(gyro.t - origin_t, gyro.values)[np.abs(gyro.values).max(axis=1) < _LARGEST_COUNT]


def _imu_tracks(files: Files, settings: DatasetSettings, account: Account) -> ImuTracks | None:
    """From the logs, or else from the video itself. The video's unused tracks are noted."""
    found = read_imu_log(files.logs, settings, account) if files.logs else None
    if not files.video:
        return found
    others = tracks_of(files.video)
    if pictures := next((track for track in others if track.kind == "video"), None):
        others.remove(pictures)
    for track in others:
        if track.codec == GOPRO_TRACK and not found:
            try:
                found = read_gopro_imu(files.video, account)
            except UserError as reason:
                account.left_out.append(f"the IMU embedded in {files.video.name} ({reason})")
        elif track.codec == GOPRO_TRACK:
            account.left_out.append(f"the IMU embedded in {files.video.name} (its log is used)")
        elif track.codec not in _BOOKKEEPING_TRACKS:
            name = " ".join(filter(None, [track.kind, "track", track.codec]))
            account.left_out.append(f"the {name} of {files.video.name}")
    if chapter := re.fullmatch(r"(G[HXL])(\d\d)(\d{4}\.\w+)", files.video.name):
        following = files.video.with_name(f"{chapter[1]}{int(chapter[2]) + 1:02}{chapter[3]}")
        account.left_out += [f"{following.name} (the next chapter: give it on its own)"] * following.is_file()
    return found


def _log_origin(tracks: ImuTracks, first_t: float, video: Path | None, account: Account) -> float:
    """The log's time at which the input starts: 0, if its times count from the video's first frame."""
    counts_from_video = tracks.counts_from_video
    if counts_from_video is None:
        counts_from_video = abs(first_t) < HOP_S or bool(video and -MAX_LEAD_S < first_t < duration_s(video))
    if video and not counts_from_video:
        account.notes.append("its first sample is taken to be the video's start")
    return 0.0 if counts_from_video else first_t
