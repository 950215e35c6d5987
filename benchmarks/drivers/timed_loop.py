"""Runs one session on hops of input that are piped in, and answers each batch with its CPU time.

python timed_loop.py BUNDLE HOME

It does the readers' work on the loop's thread, so a hop runs from bytes and JPEGs to the written event.
"""

import math
import os
import pickle
import sys
import time
from collections.abc import Iterator
from itertools import chain, groupby
from pathlib import Path

import cv2
import numpy as np

import owcl

if IS_YARDSTICK := not Path(owcl.__file__).with_name("model").exists():
    from edge.events import EventFile
    from edge.session import Session
    from owcl.bundle import Bundle
    from owcl.recogniser import Recogniser
    from sensors.imu.witmotion import WitMotion

    from edge.settings import RunSettings
    from sensors.imu.serial_imu import READ_EVERY_S
    from sensors.imu.stream import ImuStream
    from sensors.inputs import Frame, ImuSamples, SerialBytes, Tick
else:
    from owcl.edge.run.event_file import EventFile
    from owcl.edge.run.session import Session
    from owcl.edge.settings import RunSettings
    from owcl.home.folder import Home
    from owcl.model.bundle import Bundle
    from owcl.recognition.recogniser import Recogniser
    from owcl.sensors.imu.protocols.witmotion import WitMotion
    from owcl.sensors.imu.serial_imu import READ_EVERY_S
    from owcl.sensors.imu.stream import ImuStream
    from owcl.sensors.inputs import Frame, ImuSamples, SerialBytes, Tick

HOP_S = 0.4
SERIAL_BATCH_S = 0.016
# The serial reader sleeps, and then waits for the adapter's next batch.
READ_S = math.ceil(READ_EVERY_S / SERIAL_BATCH_S) * SERIAL_BATCH_S


class PipedSensors:
    """A batch is a list of hops, each with its JPEGs and its serial packets."""

    def __init__(self) -> None:
        self.description: list[str] = []

    def __iter__(self) -> Iterator[object]:
        stream, slot = ImuStream(WitMotion()), 0
        while batch := pickle.load(sys.stdin.buffer):
            hops = [(jpegs, _reads_of(packets)) for jpegs, packets in batch]
            started = time.process_time()
            for jpegs, reads in hops:
                for index, jpeg in enumerate(jpegs):
                    yield Frame((slot + index / len(jpegs)) * HOP_S, jpeg)
                samples = []
                for arrival_t, data in reads:
                    samples += stream.push(data, arrival_t).samples
                    yield SerialBytes(arrival_t, data)
                table = np.fromiter(chain.from_iterable(samples), float, 7 * len(samples)).reshape(-1, 7)
                yield ImuSamples(table[:, 0].round(6), table[:, 1:])
                slot += 1
                yield Tick(round(slot * HOP_S, 6))
            print((time.process_time() - started) / len(hops), flush=True)


def _reads_of(packets: list[tuple[float, bytes]]) -> list[tuple[float, bytes]]:
    """Each read ends at its last packet, so that no sample misses its hop."""
    start = packets[0][0]
    reads = (list(read) for _, read in groupby(packets, lambda packet: (packet[0] - start) // READ_S))
    return [(read[-1][0], b"".join(data for _, data in read)) for read in reads]


def main(bundle: Path, home: Path) -> None:
    cv2.setNumThreads(1)
    # No clip is written: how many are depends on the wearer's day, and `live_cost` times the writing.
    settings = RunSettings(runtime={"backend": "onnxruntime"}, clips={"per_hour": 0, "free_floor_gb": 0})
    recogniser = Recogniser(Bundle.open(bundle), settings.runtime)
    events = EventFile(Path(os.devnull), on_reader_gone=lambda: None)
    if IS_YARDSTICK:  # with a home, it would write each clip before it found that there is no room
        Session(PipedSensors(), recogniser, settings, [events]).run()
    else:
        for event in Session(PipedSensors(), recogniser, settings, Home(home).create()).events():
            events(event)
            assert event.type != "sensor" or event.sensor == "camera", event


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
