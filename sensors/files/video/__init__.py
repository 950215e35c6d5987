"""Video files: their frames, their structure, and the IMU that a GoPro embeds in them."""
