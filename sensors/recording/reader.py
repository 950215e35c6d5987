"""Reads the project's own recordings and clips, up to the cut if there is one."""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from mcap.records import Channel, Header, Message, Metadata
from pydantic import TypeAdapter

from owcl.errors import UserError
from owcl.files import is_there
from owcl.formats import parse_stored
from owcl.sensors.inputs import Frame, ImuSamples, Input, SensorEvent, SerialBytes, Tick
from owcl.sensors.recording import format as fmt
from owcl.sensors.recording import ros_messages
from owcl.sensors.recording.mcap_records import DAMAGE, read_records

MAX_IMU_BLOCK = 4096
MAX_T_S = 4e9  # beyond this, a float no longer holds whole microseconds

_SENSOR_EVENT = TypeAdapter(SensorEvent)


class CutRecording(UserError):
    """Raised after everything before the cut has been read."""


def is_own_recording(path: Path) -> bool:
    try:
        header = next(read_records(path), None)
    except DAMAGE:
        return False
    return isinstance(header, Header) and header.library.startswith(fmt.LIBRARY)


class Recording:
    """A source. Iterating over the first file of a long recording goes on through its later parts."""

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            records = (record for record in read_records(path) if isinstance(record, Metadata))
            text = next((r.metadata["json"] for r in records if r.name == fmt.INFO_RECORD), "{}")
        except DAMAGE:
            raise CutRecording(f"{path} is cut short or damaged before its first input") from None
        self.info = parse_stored(fmt.RecordingInfo, "recording", text, path)
        self.description = [f"replay: {path}, recorded with model {self.info.model}", *self.info.sensors]
        if self.info.pictures == "blurred":
            self.description.append("its pictures were stored blurred, so they are left out")

    def __iter__(self) -> Iterator[Input]:
        part, first = self, fmt.first_part(self.path) if self.info.part else self.path
        while True:
            continued = False
            for item in part.contents():
                if isinstance(item, Metadata):
                    continued |= item.name == fmt.CONTINUED_RECORD
                elif isinstance(item, Frame) and self.info.pictures == "blurred":
                    continue  # it is there for people to look at, and a model would learn the blur
                elif not isinstance(item, dict):
                    yield item
            if not continued:
                return
            following = fmt.part_path(first, part.info.part + 1)
            if not is_there(following):
                raise CutRecording(f"{part.path} goes on in {following.name}, which is not beside it")
            expected, part = (part.info.run, part.info.part + 1), Recording(following)
            if (part.info.run, part.info.part) != expected:
                raise CutRecording(f"{following} is not the next part of {self.path.name}, but another file")

    def events(self) -> list[fmt.StoredEvent]:
        """The decisions and other events that this file holds."""
        return [item for item in self.contents() if isinstance(item, dict)]

    def contents(self) -> Iterator[Input | fmt.StoredEvent | Metadata]:
        """Everything in this one file."""
        topics: dict[int, str] = {}
        samples: list[Message] = []
        reached_t = 0.0
        try:
            for record in read_records(self.path):
                topic = topics[record.channel_id] if isinstance(record, Message) else None
                # A chunk may end inside a block of samples; anything else ends the block.
                if samples and (topic not in (fmt.IMU, None) or len(samples) >= MAX_IMU_BLOCK):
                    yield self._take_block(samples)
                if isinstance(record, Channel):
                    topics[record.id] = record.topic
                elif isinstance(record, Metadata):
                    yield record
                elif isinstance(record, Message) and topic == fmt.IMU:
                    samples.append(record)
                elif isinstance(record, Message) and topic in fmt.MESSAGE_TYPES:
                    reached_t = self._t(record)
                    yield _decode(topic, reached_t, record)
            if samples:
                yield self._take_block(samples)
        except DAMAGE:
            raise CutRecording(
                f"{self.path} is cut short or damaged after {reached_t:.1f} s. All before that was read."
            ) from None

    def _t(self, message: Message) -> float:
        t = (message.log_time - self.info.origin_ns) // 1000 / 1e6
        if abs(t) > MAX_T_S:
            raise ValueError("its time is out of range")
        return t

    def _take_block(self, samples: list[Message]) -> ImuSamples:
        values = ros_messages.decode_own_imu([message.data for message in samples])
        block = ImuSamples(np.array([self._t(message) for message in samples]), values)
        if (block.t[1:] < block.t[:-1]).any():
            raise ValueError("its samples are out of order")
        samples.clear()
        return block


def _decode(topic: str, t: float, record: Message) -> Input | fmt.StoredEvent:
    message = record.data
    if topic == fmt.CAMERA:
        return Frame(t, ros_messages.decode_compressed_image(message)[1], slots_cut_off=record.sequence)
    if topic == fmt.SERIAL:
        return SerialBytes(t, ros_messages.decode_bytes(message))
    if topic == fmt.TICK:
        return Tick(t)
    fields = {**json.loads(ros_messages.CdrReader(message).string()), "t": t}
    if topic == fmt.SENSOR_EVENTS:
        return _SENSOR_EVENT.validate_python(fields)
    if "type" not in fields:
        raise ValueError("an event has no type")
    return fields
