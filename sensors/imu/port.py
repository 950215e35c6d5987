"""One open, locked serial handle. Nothing here writes to the device."""

import errno
import fcntl
import os
import select
import struct
import termios
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import serial
from serial.tools import list_ports

from owcl.errors import UserError
from owcl.sensors.device import SensorAbsent, SensorBusy, SensorLost, reopening

MAX_READ_BYTES = 1 << 18
_TTY_BUFFER_BYTES = 4000


@dataclass(frozen=True)
class UsbIdentity:
    product: str  # vendor and product id
    serial_number: str  # empty on a CH340
    socket: str

    def __str__(self) -> str:
        return f"{self.product} {self.serial_number}".strip()


def usb_ports() -> dict[str, UsbIdentity]:
    return {
        port.device: UsbIdentity(
            f"{port.vid:04x}:{port.pid:04x}", port.serial_number or "", port.location or ""
        )
        for port in list_ports.comports()
        if port.vid is not None
    }


def only_usb_port() -> str:
    ports = list(usb_ports())
    if len(ports) != 1:
        raise UserError(
            f"name the IMU's port with --imu. USB serial ports here: {', '.join(ports) or 'none'}."
        )
    return ports[0]


def find_again(wanted: UsbIdentity, ports: dict[str, UsbIdentity]) -> str | None:
    """The port in the same socket, else the only one of that kind: two alike could be confused."""
    alike = {path: found for path, found in ports.items() if str(found) == str(wanted)}
    same_socket = [path for path, found in alike.items() if found.socket == wanted.socket]
    candidates = same_socket or list(alike)
    return candidates[0] if len(candidates) == 1 else None


class _Serial(serial.Serial):
    def _reset_input_buffer(self) -> None:
        """pyserial would throw away what waits on a bridged port, and with it a header printed only once."""


class Port:
    def __init__(self, path: str) -> None:
        self.name = self.path = path  # a replugged adapter may get another path
        ports = usb_ports()
        self.usb = ports.get(str(Path(path).resolve()))
        self._other_adapters = set(ports.values()) - {self.usb}
        self._lines_released = False
        self._serial: serial.Serial | None = None
        self.baud = 0
        self.backlog = b""  # what was waiting when it was opened, too old to be timed

    @property
    def pace(self) -> str:
        return f"at {self.baud} baud"

    def open(self, baud: int) -> None:
        self.baud = baud
        try:
            self._serial = _Serial(self.path, baud, timeout=0, exclusive=True)
        except (OSError, ValueError, termios.error) as error:
            raise _why_not(self.path, error) from None
        with suppress(ValueError, NotImplementedError):  # FTDI adapters otherwise hold bytes for 16 ms
            self._serial.set_low_latency_mode(True)
        if self._lines_released:
            self.release_lines()
        with suppress(SensorLost):  # the next read says so
            self.backlog = self.read(0)[0]

    def reopen(self) -> None:
        self.close()
        path = find_again(self.usb, usb_ports()) if self.usb else self.path
        if path is None:
            other = f", and {self.name} is another device. To use that one, start again"
            there = other if Path(self.name).exists() else ""
            raise SensorLost(f"USB device {self.usb} is not plugged in{there}")
        self.path = path
        with reopening():
            self.open(self.baud)

    def is_replaced(self) -> bool:
        """Whether ours is gone, and a newly plugged adapter has its socket or the link that the user gave.

        A bare /dev/ttyUSB0 proves nothing, as the kernel gives that name to whatever comes next.
        """
        ports = usb_ports()
        found = ports.get(str(Path(self.name).resolve()))
        if not self.usb or not found or found in self._other_adapters or find_again(self.usb, ports):
            return False
        return Path(self.name).is_symlink() or found.socket == self.usb.socket

    def release_lines(self) -> None:
        """Opening a port asserts DTR and RTS, which holds boards such as the ESP32-CAM-MB in reset.

        A board with USB of its own (ttyACM) keeps them, since it prints only while DTR is asserted.
        """
        if self._serial and self.usb and not Path(self.path).resolve().name.startswith("ttyACM"):
            self._lines_released = True
            both = struct.pack("I", termios.TIOCM_DTR | termios.TIOCM_RTS)  # one alone starts a boot loader
            with suppress(OSError):
                fcntl.ioctl(self._serial.fileno(), termios.TIOCMBIC, both)

    def set_baud(self, baud: int) -> None:
        with suppress(OSError, ValueError, termios.error):  # not every adapter can do every rate
            if self._serial:
                self._serial.baudrate = baud
                self.baud = baud

    def read(self, timeout_s: float) -> tuple[bytes, float]:
        """All the bytes there are, waiting up to `timeout_s` for the first, and when they were read."""
        if self._serial is None:
            raise SensorLost(f"{self.path} is closed")
        data = b""
        try:
            descriptor = self._serial.fileno()
            while len(data) < MAX_READ_BYTES and select.select([descriptor], [], [], timeout_s)[0]:
                more = os.read(descriptor, 2 * _TTY_BUFFER_BYTES)  # a large buffer is slow to allocate
                if not more:
                    raise OSError(errno.ENODEV, "disconnected, or read by another program")
                data, timeout_s = data + more, 0
                if len(more) < _TTY_BUFFER_BYTES:
                    break
        except BlockingIOError:
            pass
        except OSError as error:
            if not data:
                raise SensorLost(f"{self.path}: {error.strerror}") from None
        return data, time.monotonic()

    def close(self) -> None:
        if self._serial is not None:
            with suppress(OSError):
                self._serial.close()
            self._serial = None


def _why_not(path: str, error: Exception) -> UserError:
    code = getattr(error, "errno", None)
    if code in (errno.ENOENT, errno.ENODEV, errno.ENXIO):
        others = ", ".join(usb_ports())
        hint = (
            f"Serial ports here: {others}."
            if others
            else "Plug it in; edge-doctor says why a port is missing."
        )
        return SensorAbsent(f"there is no IMU at {path}. {hint}")
    if code in (errno.EACCES, errno.EPERM):
        return UserError(
            f"no permission to read {path}. Run `sudo usermod -aG dialout $USER` and log in again."
        )
    if code in (errno.EWOULDBLOCK, errno.EBUSY):
        return SensorBusy(
            f"{path} is in use by another program, such as a second edge-run. Stop that one first."
        )
    if not Path(path).is_char_device():
        return UserError(
            f"{path} is not a serial port. Give one such as /dev/ttyUSB0, or --replay for a file."
        )
    return UserError(f"{path} cannot be opened as a serial port: {error}")
