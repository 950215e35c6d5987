"""MCAP files, ours and others', the messages in them, and the headers of pictures and videos."""

import struct
from contextlib import suppress
from pathlib import Path

import cv2
import numpy as np
from mcap.opcode import Opcode
from mcap.writer import CompressionType, Writer
from zstandard import ZstdCompressor

from benchmarks.fuzz import Target, shared
from benchmarks.fuzz.replays import cut_into_windows
from owcl.edge.saving.open_clip import finish_clip
from owcl.edge.saving.repair import note_open_recording, repair_home
from owcl.errors import UserError
from owcl.home.clips import file as clip_file
from owcl.home.clips.index import OPEN_SUFFIX, list_clips
from owcl.home.folder import Home
from owcl.model.jpeg import compress, decode, jpeg_size
from owcl.model.window import EncodedWindow
from owcl.sensors.files import ros_images
from owcl.sensors.files.replay import open_replay
from owcl.sensors.files.video.containers import (
    avi_break,
    camera_time,
    edited_length_s,
    promised_size,
    tracks_of,
)
from owcl.sensors.inputs import Frame
from owcl.sensors.recording import ros_messages
from owcl.sensors.recording.mcap_records import MAGIC, read_records
from owcl.sensors.recording.reader import Recording
from owcl.sensors.recording.writer import RecordingWriter
from owcl.sensors.simulator.wearer import Wearer
from tests.sensors import test_recording
from tests.sensors.files.test_ros_bag import BGR, STORE, camera, imu, write_bag
from tests.simulated import starter_bundle

CHUNK_CRC_AT = 33
JPEG = compress(BGR)


def without_checksums(mcap: bytes) -> bytes:
    """Zero means "not given", which lets a changed chunk through to what reads its messages."""
    content, at = bytearray(mcap), len(MAGIC)
    while at < len(content) - len(MAGIC):
        opcode, length = struct.unpack_from("<BQ", content, at)
        if opcode == Opcode.CHUNK:
            struct.pack_into("<I", content, at + CHUNK_CRC_AT, 0)
        at += 9 + length
    return bytes(content)


def recording(folder: Path) -> Target:
    home, bundle = Home(folder / "home").create(), starter_bundle(folder / "bundle", camera=False)
    path = folder / "run.mcap"
    info = clip_file.ClipInfo(reason="novel", run="r", model="m", start_in_run=0, wall_clock=0)
    writer = RecordingWriter(path, test_recording.INFO)
    writer.add_record(clip_file.CLIP_RECORD, info.model_dump_json())
    writer.write(test_recording.second(0), [{"type": "decision", "t": 1.0}])
    writer.flush()
    cut_at = writer.size + 20
    windows = clip_file.pack_windows([1.0], [EncodedWindow(None, np.ones((2, 6)))])
    writer.attach(clip_file.windows_attachment(bundle), "application/zip", windows)
    finish_clip(writer, info.model_copy(update={"signature": "AAAAAA=="}), Frame(0, JPEG))
    whole = without_checksums(path.read_bytes())

    def replay(data: bytes) -> None:
        path.write_bytes(data)
        cut_into_windows(Recording(path), foreign=False)

    def read_clip(data: bytes) -> None:
        path.write_bytes(data)
        if found := clip_file.read_clip_info(path):
            assert found.signature_vector is None or found.signature_vector.ndim == 1
        clip_file.read_windows(path, bundle)

    def repair(data: bytes) -> None:
        path.write_bytes(data)
        (home.clips / f"0000001{OPEN_SUFFIX}").write_bytes(data)
        note_open_recording(home, path)
        repair_home(home)
        try:
            for clip in list_clips(home) if not data.endswith(MAGIC) else ():
                list(Recording(home.clip(clip.name)).contents())
        except UserError as error:
            raise AssertionError("a repaired clip must be whole") from error
        for file in home.clips.iterdir():
            file.unlink()

    return shared((replay, [whole, whole[:cut_at]]), (read_clip, [whole]), (repair, [whole[:cut_at], whole]))


def rewritten(bag: Path, compression: CompressionType) -> bytes:
    """With no summary and no message definitions, so that most of its bytes matter."""
    with bag.with_suffix(".new").open("w+b") as stream:
        writer, channels = Writer(stream, compression=compression, enable_crcs=False), {}
        writer.start("ros2", "other")
        records = {kind: [] for kind in ("Header", "Metadata", "Schema", "Channel", "Message")}
        for record in read_records(bag):
            records[type(record).__name__].append(record)
        names = {schema.id: schema.name for schema in records["Schema"]}
        for channel in {channel.id: channel for channel in records["Channel"]}.values():
            schema = writer.register_schema(names[channel.schema_id], "ros2msg", b"")
            channels[channel.id] = writer.register_channel(channel.topic, "cdr", schema)
        for each in records["Message"]:
            writer.add_message(channels[each.channel_id], each.log_time, each.data, each.publish_time)
        writer.finish()
        stream.seek(0)
        return stream.read()


def bag(folder: Path) -> Target:
    def replay(data: bytes) -> None:
        (folder / "bag.mcap").write_bytes(data)
        cut_into_windows(open_replay(folder / "bag.mcap"))

    topics = [
        [imu("/i"), camera("/png", "png", BGR)],
        [imu("/a", keep=(1, 0)), imu("/g", keep=(0, 1), clock_ns=None)],
        [camera("/mono", "mono8", BGR[:, :, :1])],
    ]
    bags = [write_bag(folder / str(i), *(list(s)[:3] for s in streams)) for i, streams in enumerate(topics)]
    seeds = [rewritten(each, compression) for each in bags for compression in CompressionType]
    return replay, [*seeds, ZstdCompressor().compress(seeds[0])]


def read_message(data: bytes) -> None:
    for parse in (ros_messages.decode_imu, ros_messages.decode_bytes, ros_messages.decode_compressed_image):
        with suppress(struct.error):
            parse(data)
    for kind in (ros_images.IMAGE, ros_messages.COMPRESSED_IMAGE):
        jpeg = ros_images.to_jpeg(kind, data)
        assert jpeg is None or jpeg_size(jpeg)


def read_jpeg(data: bytes) -> None:
    if (size := jpeg_size(data)) and size[0] * size[1] < 1 << 20:  # larger ones only slow the search
        picture = decode(data, 8192)
        assert picture is None or picture.shape[1::-1] == size, "the size limit rests on the header"


def media(folder: Path) -> Target:
    def read_video_header(data: bytes) -> None:
        (folder / "video").write_bytes(data)
        with (folder / "video").open("rb") as stream:
            assert promised_size(stream) >= 0
            assert (avi_break(stream) or 0) < max(len(data), 1)
        tracks_of(folder / "video")
        camera_time(folder / "video")
        assert edited_length_s(folder / "video") >= 0

    pictures = {"jpeg": BGR, "png": BGR, "bayer_rggb8": BGR[..., 0], "yuyv": BGR[..., :2]}
    streams = [imu("/i"), *(camera("/c", encoding, pixels) for encoding, pixels in pictures.items())]
    messages = [bytes(STORE.serialize_cdr(item, item.__msgtype__)) for _, _, item in map(next, streams)]
    videos = [folder / f"seed{suffix}" for suffix in (".mp4", ".mkv", ".avi")]
    for video in videos:
        Wearer([("walking", 0.2)], size_px=(32, 24)).write_video(video)
    progressive = cv2.imencode(".jpg", BGR, (cv2.IMWRITE_JPEG_PROGRESSIVE, 1))[1].tobytes()
    return shared(
        (read_message, messages),
        (read_jpeg, [JPEG, progressive]),
        (read_video_header, [video.read_bytes()[:2000] for video in videos]),
    )


TARGETS = {"recording": recording, "bag": bag, "media": media}
