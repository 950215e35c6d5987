"""From an input and some options to a session that is ready to run. Nothing here is process-wide."""

import math
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from owcl.edge.run.follower import Follower
from owcl.edge.run.home_lock import claim
from owcl.edge.run.link_server import serving
from owcl.edge.run.session import Session
from owcl.edge.run_name import run_name
from owcl.edge.saving.recorder import check_recording_path
from owcl.edge.saving.repair import note_open_recording, repair_home
from owcl.edge.settings import RunSettings
from owcl.edge.teaching.erasing.finish import finish_erasing
from owcl.edge.teaching.starter import current_or_starter, newest_whole_model
from owcl.edge.wording import ADD_CAMERA
from owcl.errors import UserError
from owcl.home.folder import Home
from owcl.log import log
from owcl.model.bundle import Bundle, Manifest
from owcl.recognition.recogniser import Recogniser
from owcl.sensors.address import is_address
from owcl.sensors.device import Device, ImuRead
from owcl.sensors.files.replay import SAMPLED_FPS, open_replay
from owcl.sensors.imu.serial_imu import SerialImu
from owcl.sensors.inputs import Source
from owcl.sensors.live.awaited import open_or_await
from owcl.sensors.live.camera import open_camera
from owcl.sensors.live.source import LiveSource
from owcl.sensors.profile import load_profile


@dataclass(frozen=True)
class ReplayInput:
    """A stored input, which is opened when its run starts."""

    path: Path


@dataclass(frozen=True)
class LiveInput:
    """Sensors, which are opened when their run starts."""

    camera: str | None = None
    imu: str | None = None
    wait: bool = False  # for one that is not working yet


# The last is a function that starts simulated sensors, which must not run on while the model loads.
RunInput = ReplayInput | LiveInput | Source | Callable[[], LiveSource]


@dataclass(frozen=True)
class RunOptions:
    model: Path | None = None
    home: Path | None = None
    record: Path | None = None
    label: str | None = None
    duration_s: float = math.inf


@contextmanager
def open_run(wanted: RunInput, options: RunOptions, settings: RunSettings) -> Iterator[Session]:
    """On leaving, raises UserError if something that the user asked to have saved was not."""
    if options.record:
        check_recording_path(options.record)
    home = Home.locate(options.home)
    live = isinstance(wanted, LiveInput) or callable(wanted)
    saves = live or options.home is not None or options.label is not None
    given = Bundle.open(options.model) if options.model else None
    replayed_run = None
    if isinstance(wanted, LiveInput):
        _check_sensors_exist(wanted, settings)
    elif isinstance(wanted, ReplayInput):
        max_fps = settings.camera.compressed_fps if saves or options.record else SAMPLED_FPS
        path, wanted = wanted.path, open_replay(wanted.path, max_fps, settings.imu)
        replayed_run = run_name(wanted, path)
    with ExitStack() as stack:
        if saves:
            stack.enter_context(claim(home))
            repair_home(home)
        finish_erasing(home)
        bundle = given or (newest_whole_model(home) if live else current_or_starter(home))
        with ExitStack() as starting:
            recogniser = Recogniser(bundle, settings.runtime, home.engines)
            starting.callback(recogniser.close)
            recogniser.namer  # noqa: B018 (fitted before the sensors open, or their first seconds are lost)
            if isinstance(wanted, LiveInput):
                wanted = _open_live(wanted, options, settings, home, bundle.manifest)
            elif callable(wanted):
                wanted = wanted()
            if options.record and saves:
                with suppress(OSError):  # the recording may be on a disk that still has room
                    note_open_recording(home, options.record)
            session = Session(
                wanted, recogniser, settings, home if saves else None, options.record, replayed_run
            )
            starting.pop_all()
        stack.callback(lambda: session.loop.recogniser.close())  # it may have been swapped by then
        if options.label:
            session.record_example(options.label, math.inf)
        if live:
            follower = None if given else stack.enter_context(Follower(home, session.loop, settings.runtime))
            stack.enter_context(serving(home, session, follower))
            if settings.mqtt.host:
                stack.enter_context(_publishing(session, home, settings))
        yield session
    _check_saved(session, options)


def _publishing(session: Session, home: Home, settings: RunSettings) -> AbstractContextManager[object]:
    from owcl.edge.mqtt.publisher import MqttPublisher  # only now, as it loads TLS

    window_s = session.loop.recogniser.bundle.manifest.window.window_s
    publisher = MqttPublisher(settings.mqtt, session.pauses, home.pause_marker, session.now, window_s)
    session.listeners.append(publisher)
    return publisher


def _check_saved(session: Session, options: RunOptions) -> None:
    """A live run's job is to go on deciding, so only its example counts. A replay can be run again."""
    example = session.examples.last
    if options.label and example and example.state == "failed":
        kept = f"only {example.saved_s:g} s" if example.saved_s else "nothing"
        raise UserError(f"{kept} of the example of “{example.label}” was saved: {example.detail}")
    if not session.live:
        for what, cause in sorted(session.saver.failures.items()):
            raise UserError(f"saving of the {what} failed: {cause}. Make room, and run this again.")


def _check_sensors_exist(wanted: LiveInput, settings: RunSettings) -> None:
    """A mistyped path is refused now, not after the model has taken its time to load."""
    if wanted.wait:
        return
    if wanted.camera and wanted.camera.startswith(("/", ".")) and not Path(wanted.camera).exists():
        open_camera(wanted.camera, settings.camera).close()
    if wanted.imu and not is_address(wanted.imu) and not Path(wanted.imu).exists():
        SerialImu(wanted.imu, settings.imu, None).close()


def _open_live(
    wanted: LiveInput, options: RunOptions, settings: RunSettings, home: Home, model: Manifest
) -> LiveSource:
    given = [name for name, source in (("camera", wanted.camera), ("imu", wanted.imu)) if source]
    if model.activities and not any(name in model.novelty for name in given) and not options.label:
        known = " or ".join(f"--{name}" for name in model.novelty if "+" not in name)
        raise UserError(f"this model learned its activities without that sensor. Give {known}.")
    if wanted.camera and not model.encoder and not options.model:
        log.warning("this model ignores the camera. %s", ADD_CAMERA)

    def open_imu(port: str) -> Device[ImuRead]:
        imu = SerialImu(port, settings.imu, home)
        if model.imu_frame == "body" and not imu.in_body_frame:
            log.warning("the model needs to know how the IMU is mounted. Run: edge-calibrate imu")
        return imu

    opened = open_or_await if wanted.wait else lambda open_device: open_device()
    with ExitStack() as stack:  # a program that tries again must find the camera free
        camera = opened(partial(open_camera, wanted.camera, settings.camera)) if wanted.camera else None
        if camera:
            stack.callback(camera.close)
        imu = opened(partial(open_imu, wanted.imu)) if wanted.imu else None
        offset_s = load_profile(home).camera_offset_s if camera and imu else 0.0
        stack.pop_all()
    return LiveSource(camera, imu, offset_s)
