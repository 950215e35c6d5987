"""A camera that serves MJPEG over HTTP, as phones' camera apps do. Its JPEG bytes are kept as they come."""

import time
from http.client import HTTPException, HTTPResponse, parse_headers
from urllib import request
from urllib.error import HTTPError
from urllib.parse import unquote

from owcl.errors import UserError
from owcl.model.jpeg import jpeg_size
from owcl.sensors.address import Address
from owcl.sensors.device import NETWORK_TIMEOUT_S, SensorAbsent, SensorLost, reopening
from owcl.sensors.grid import RateCap
from owcl.sensors.inputs import Frame

MAX_FRAME_BYTES = 16 << 20
_MAX_LINES_BETWEEN_FRAMES = 8


class MjpegCamera:
    def __init__(self, address: Address, max_fps: float) -> None:
        self._address = address
        self._rate_cap = RateCap(max_fps)
        self._start()

    def _start(self) -> None:
        response = self._stream = _request(self._address)
        # Cameras disagree on how many dashes come before it.
        self._boundary = (response.headers.get_boundary() or "").strip("-").encode()
        self._in_part = False
        try:
            if not self._boundary:
                raise SensorLost(f"it serves {response.headers.get_content_type()}")
            if not (size := jpeg_size(self._next_frame().jpeg)):
                raise SensorLost("its frames are not JPEG")
        except SensorLost as error:
            self.close()
            raise UserError(
                f"{self._address} gives no MJPEG stream: {error}. "
                "Give the stream's own address, which often ends in /video or /stream."
            ) from None
        self.description = f"camera: {self._address}, {size[0]}x{size[1]}, JPEG, timed on arrival"

    def read(self) -> Frame | None:
        frame = self._next_frame()
        return frame if self._rate_cap.admits(frame.t) else None

    def _next_frame(self) -> Frame:
        try:
            if not self._in_part:
                self._skip_to_part()
            length = parse_headers(self._stream).get("Content-Length", "").strip()
            arrival_t = time.monotonic()
            self._in_part = not length.isdecimal()
            return Frame(arrival_t, self._up_to_boundary() if self._in_part else self._exactly(float(length)))
        except (OSError, HTTPException) as error:
            raise SensorLost(f"its stream broke off ({type(error).__name__})") from None

    def _skip_to_part(self) -> None:
        if not any(self._is_boundary(self._line()) for _ in range(_MAX_LINES_BETWEEN_FRAMES)):
            raise SensorLost("its stream is damaged")

    def _exactly(self, length: float) -> bytes:
        _check_size(length)
        jpeg = self._stream.read(int(length))
        if len(jpeg) < length:
            raise SensorLost("its stream ended")
        return jpeg

    def _up_to_boundary(self) -> bytes:
        jpeg = bytearray()
        while not self._is_boundary(line := self._line()):
            jpeg += line
            _check_size(len(jpeg))
        return bytes(jpeg.removesuffix(b"\r\n"))

    def _line(self) -> bytes:
        if not (line := self._stream.readline(MAX_FRAME_BYTES)):
            raise SensorLost("its stream ended")
        return line

    def _is_boundary(self, line: bytes) -> bool:
        return line.strip(b"-\r\n ") == self._boundary

    def reopen(self) -> None:
        self.close()
        with reopening():
            self._start()

    def close(self) -> None:
        self._stream.close()


def _check_size(size: float) -> None:
    if size > MAX_FRAME_BYTES:
        raise SensorLost(f"a frame is over the limit of {MAX_FRAME_BYTES:,} bytes")


def _request(address: Address) -> HTTPResponse:
    logins = request.HTTPPasswordMgrWithDefaultRealm()
    if user := address.parts.username:
        logins.add_password(None, str(address), unquote(user), unquote(address.parts.password or ""))
    opener = request.build_opener(
        request.ProxyHandler({}),  # the wearer's video takes no detour
        request.HTTPBasicAuthHandler(logins),
        request.HTTPDigestAuthHandler(logins),
    )
    try:
        return opener.open(address.without_login, timeout=NETWORK_TIMEOUT_S)
    except HTTPError as error:
        fix = "user name and password" if error.code in (401, 403) else "path"
        raise UserError(
            f"{address} answers with HTTP status {error.code}. Check the address's {fix}."
        ) from None
    except (OSError, HTTPException, ValueError) as error:
        reason = getattr(error, "reason", error)
        cause = getattr(reason, "strerror", None) or type(reason).__name__
        raise SensorAbsent(
            f"the camera {address} does not answer ({cause}). Check the address, and that its app is serving."
        ) from None
