"""From JPEG frames and IMU rows to what a head needs. Live, replay and training all pass through here.

The frame encoder costs more than all else, and a view changes slowly. So where a model asks for it, only
a window's key frames are embedded, and only those whose view differs. Key frames keep their places as the
window slides on, and nothing outside a window has a say in what it holds.
"""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np

from owcl.model.jpeg import decode, decode_square, halved_towards, square_of
from owcl.model.sensor_faults import imu_fault, picture_fault
from owcl.model.sketch import SKETCH_SOURCE_PX, Sketch, flow_between, show_one_view
from owcl.model.window import NO_MOTION, EncodedWindow, WindowSpec

Embed = Callable[[np.ndarray], np.ndarray]  # RGB uint8 [side, side, 3] -> [embedding size]


@dataclass(eq=False)
class SampledFrame:
    """The first frame of a slot, or of a stride of slots."""

    jpeg: bytes
    slot: int  # in the stream in which it was taken
    sketch: Sketch
    fault: str | None
    image: np.ndarray | None  # the encoder's input, if the frame was decoded for it
    embedding: np.ndarray | None = None  # until a window needs it


class FrameEncoder:
    def __init__(self, spec: WindowSpec, side_px: int, embed: Embed) -> None:
        self._side_px, self._embed = side_px, embed
        self._sketch_px = min(SKETCH_SOURCE_PX, side_px)
        self._slots = spec.frames
        self.stride = spec.hops_per_frame
        places = range(0, spec.frames, self.stride)
        keys = min(spec.key_frames or spec.frames, len(places))
        self._embeds_all = keys == spec.frames
        self._key_places = [places[key * len(places) // keys] for key in range(keys)]
        self._latest_keys: deque[SampledFrame] = deque(maxlen=1 if self._embeds_all else keys)

    def sample(self, jpeg: bytes, slot: int) -> SampledFrame | None:
        """None for a frame that does not decode."""
        is_key = slot % self._slots in self._key_places
        picture = decode(jpeg, self._side_px) if is_key else decode(jpeg, self._sketch_px, grey=True)
        if picture is None:
            return None
        image = square_of(picture, self._side_px) if is_key else None
        if image is not None and self._embeds_all:
            sketch = Sketch(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY))
        else:  # halving does what the decoder did to the other frames, so that their sketches compare
            grey = cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY) if is_key else picture
            sketch = Sketch(halved_towards(grey, self._sketch_px))
        frame = SampledFrame(jpeg, slot, sketch, picture_fault(sketch.fine), image)
        if is_key and not frame.fault:
            self._embed_ahead(frame)
        return frame

    def embedding_of(self, frame: SampledFrame) -> np.ndarray:
        if frame.embedding is None:
            image = decode_square(frame.jpeg, self._side_px) if frame.image is None else frame.image
            if image is None:  # it decoded in grey, so this takes a JPEG made for the purpose
                image = np.zeros((self._side_px, self._side_px, 3), np.uint8)
            # Rounded as it will be stored, so that a fresh window and a stored one teach exactly the same.
            frame.embedding, frame.image = self._embed(image).astype(np.float16).astype(np.float32), None
        return frame.embedding

    def views(self, frames: Sequence[SampledFrame], sound: Sequence[SampledFrame]) -> list[SampledFrame]:
        """For each of a window's frames, the one whose embedding stands for it: the last that is embedded."""
        embedded = sound if self._embeds_all else self._key_frames(sound)
        held = next(frame for frame in frames if frame in embedded)
        return [held := frame if frame in embedded else held for frame in frames]

    def _embed_ahead(self, key: SampledFrame) -> None:
        """Embed what the next windows will probably need, so that no decision waits for the encoder."""
        self._latest_keys.append(key)
        for frame in self._key_frames([f for f in self._latest_keys if 0 <= key.slot - f.slot < self._slots]):
            self.embedding_of(frame)

    def _key_frames(self, sound: Sequence[SampledFrame]) -> list[SampledFrame]:
        by_place = {frame.slot % self._slots: frame for frame in sound}
        keys: list[SampledFrame] = []
        for place in self._key_places:
            while place not in by_place:  # the next frame stands in for a missing or faulty one
                place = (place + 1) % self._slots
            if not any(show_one_view(by_place[place].sketch, key.sketch) for key in keys):
                keys.append(by_place[place])
        return keys


def encode_window(
    frames: Sequence[SampledFrame] | None, imu: np.ndarray | None, encoder: FrameEncoder | None
) -> EncodedWindow:
    """A sensor that has gone bad is left out, and named in `degraded`."""
    embeddings, motion, degraded = None, None, {}
    if imu is not None and (fault := imu_fault(imu)):
        imu, degraded["imu"] = None, fault
    if frames and encoder:
        sound, fault = sound_frames(frames)
        if fault:
            degraded["camera"] = fault
        else:
            embeddings = np.array([encoder.embedding_of(view) for view in encoder.views(frames, sound)])
            motion = _motion(sound, len(frames) - 1) / np.float32(encoder.stride)
    return EncodedWindow(embeddings, imu, motion, degraded)


def sound_frames(frames: Sequence[SampledFrame]) -> tuple[list[SampledFrame], str | None]:
    """A window's frames that have no fault. If they are under half, also the commonest fault of the rest."""
    # The windower repeats a frame where one is missing, which is neither stillness nor a freeze.
    distinct = list(dict.fromkeys(frames))
    faults = [distinct[0].fault]
    for earlier, later in pairwise(distinct):
        is_frozen = earlier.jpeg == later.jpeg or flow_between(earlier.sketch, later.sketch) is None
        faults.append(later.fault or ("frozen" if is_frozen else None))
    sound = [frame for frame, fault in zip(distinct, faults, strict=True) if not fault]
    return sound, max(filter(None, faults), key=faults.count) if 2 * len(sound) < len(distinct) else None


def _motion(sound: Sequence[SampledFrame], steps: int) -> np.ndarray:
    """Where frames are missing, the steps that were seen are repeated."""
    found = [flow_between(earlier.sketch, later.sketch) for earlier, later in pairwise(sound)]
    flows = [NO_MOTION if flow is None else flow for flow in found] or [NO_MOTION]
    return np.array([flows[step % len(flows)] for step in range(steps)])
