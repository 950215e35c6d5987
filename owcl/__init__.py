"""What the device and the desktop agree on: formats, run-times, scoring and settings."""

__version__ = "0.2.1"
