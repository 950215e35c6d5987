"""Runs the installed commands as a user would."""

import json
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import httpx

BIN = Path(sys.executable).parent


def start(command, *args, **options):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([BIN / command, *map(str, args)], **(pipes | options))


def run(command, *args, expect=0, **options):
    result = subprocess.run([BIN / command, *map(str, args)], capture_output=True, text=True, **options)
    assert result.returncode == expect, result.stderr
    assert "Traceback" not in result.stderr, result.stderr
    assert "nanobind: leaked" not in result.stderr, result.stderr
    return result


def refusal(command, *args, **options):
    """The one line with which the command refuses."""
    stderr = run(command, *args, expect=2, **options).stderr
    (line,) = [line for line in stderr.splitlines() if line.startswith("error: ")]
    return line


def events_of(text, kind=None):
    return [event for event in map(json.loads, text.splitlines()) if kind in (None, event["type"])]


@contextmanager
def review_server(home_folder, *arguments):
    """edge-review's process, and the link that it prints. It must stop cleanly, with no traceback."""
    with start("edge-review", "--home", home_folder, "--port", 0, *arguments) as process:
        try:
            link = process.stdout.readline().strip()
            assert link, process.stderr.read()
            yield process, link
        finally:
            process.terminate()
        stderr = process.stderr.read()
        assert process.wait() == 0, stderr
        assert "Traceback" not in stderr, stderr


def client_of(link):
    address, _, token = link.partition("?token=")
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    return httpx.Client(base_url=address, headers=headers, timeout=120, trust_env=False)


@contextmanager
def reviewing(home_folder):
    """edge-review's process, and a client of it."""
    with review_server(home_folder) as (process, link), client_of(link) as client:
        yield process, client
