"""`make device-test`: one virtual wearable's life, in order. Each test starts where the last one ended."""

import json
import os
import random
import shutil
import subprocess
import threading
from pathlib import Path

import pytest

from owcl.model.bundle import DEFAULT_BACKBONE
from owcl.model.hub import hub_client
from owcl.model.window import WindowSpec
from tests.commands import events_of
from tests.device.guest import Guest
from tests.simulated import starter_bundle

pytestmark = pytest.mark.timeout(3600)

REPOSITORY = Path(__file__).parents[2]
HOME = "/var/lib/owcl-edge"
SENSORS = "--camera /dev/video0 --imu /dev/ttyUSB0"
CUTS = ["saving", "teaching", "journalling", "erasing"] * 5
MAX_LOST_S = 2.0


@pytest.fixture(scope="module")
def guest(tmp_path_factory):
    cache, folder = Path(os.environ["OWCL_GUEST"]).resolve(), tmp_path_factory.mktemp("guest")
    root = cache / "root"
    shutil.rmtree(root / "opt/test", ignore_errors=True)
    shutil.copytree(Path(__file__).parent, root / "opt/test")
    sources = (
        "mkdir $0/source; git ls-files -z -co --exclude-standard | tar -c --null -T - | tar -x -C $0/source"
    )
    subprocess.run(["sh", "-ec", sources, root / "opt/test"], cwd=REPOSITORY, check=True)
    starter_bundle(root / "opt/test/tiny")
    hub_client().hf_hub_download(DEFAULT_BACKBONE, "model.safetensors", cache_dir=root / "opt/hub")
    subprocess.run(["chmod", "-R", "a+rX", root / "opt/test", root / "opt/hub"], check=True)
    subprocess.run(["mke2fs", "-q", "-t", "ext4", "-d", root, folder / "disk.img", "6G"], check=True)
    for name in ("vmlinuz", "initrd.img"):
        shutil.copy(max(root.glob(f"boot/{name}-*")), folder / name)
    guest = Guest(folder)
    try:
        yield guest
    finally:
        guest.cut_power()
        (folder / "disk.img").unlink()


def status(guest):
    return json.loads(guest.run(f"cat {HOME}/run/status.json || echo {{}}").splitlines()[-1])


def wait_for(guest, lost=(), **wanted):
    """Until the service runs with just these sensors lost."""
    for _ in range(90):
        now = status(guest)
        troubles = now.get("sensor_troubles", {})
        is_lost = {sensor for sensor in troubles if troubles[sensor] == "lost"}
        if (
            now.get("running")
            and is_lost == set(lost)
            and all(test(now[key]) for key, test in wanted.items())
        ):
            return now
        guest.sleep(1)
    pytest.fail(f"{now}\n{guest.run('journalctl -n 30 -u owcl-edge')}")


def restart_service(guest):
    guest.run(f"systemctl stop owcl-edge; rm -f {HOME}/run/status.json; systemctl start owcl-edge")


def test_an_upgrade_from_0_2_1_keeps_its_home_and_adds_the_camera(guest):
    guest.boot()
    guest.run(f"owcl edge-run {SENSORS} --label walking --duration 4; owcl edge-teach")
    clips = guest.run(f"sha256sum {HOME}/clips/*.mcap")
    # udev names only a USB camera, and a folder stands in for the hub.
    guest.run("sed -i 's|^CAMERA=.*|CAMERA=/dev/video0|' /etc/owcl-edge/service.env")
    guest.run("cd /var/cache/owcl-edge; mkdir -p .cache/huggingface; ln -s /opt/hub .cache/huggingface/hub")

    # All of the script but what needs a Jetson: its kernel, JetPack's packages and pycuda.
    script = "/opt/test/source/deploy/install.sh"
    guest.run(rf"sed -i '/^check_machine$/d; /^install_system_packages$/d; s/\[jetson\]//' {script}")
    assert "warning: the model" not in guest.run(script)
    assert wait_for(guest, activity=bool)["activity"] == "walking"
    assert "mobilenetv4" in guest.run("journalctl -u owcl-edge")
    guest.run(f"systemctl stop owcl-edge; echo '{clips}' | sha256sum --check")
    assert "torch" not in guest.run("ls /opt/owcl-edge/lib/*/site-packages")


def test_the_readmes_commands_use_both_sensors(guest):
    guest.perform("jumping")
    guest.run(f"owcl edge-run {SENSORS} --label jumping --duration 5; owcl edge-teach")
    live = guest.run(f"cd /tmp; owcl edge-run {SENSORS} --record outing.mcap --duration 6 --events - 2>log")
    replay = guest.run("cd /tmp; owcl edge-run --replay outing.mcap --events - 2>log")
    decided = [[(each["t"], each["label"]) for each in events_of(run, "decision")] for run in (live, replay)]
    assert decided[0] == decided[1] and decided[0][-1][1] == "jumping"
    assert events_of(live, "decision")[-1]["weights"].keys() == {"rgb", "acc", "gyro"}
    # From here on, a frame encoder that an emulated CPU runs quickly.
    guest.run("owcl edge-teach --install /opt/test/tiny --force")


def test_both_units_run_in_their_sandbox_and_the_doctor_leaves_their_sensors_alone(guest):
    restart_service(guest)
    wait_for(guest, activity=bool)
    assert guest.run("cat /sys/bus/usb-serial/devices/ttyUSB0/latency_timer") == "1"
    stranger = "runuser -u nobody -g video -G dialout -- env OWCL_HOME=/tmp/nobody"
    report = guest.run(f"{stranger} /opt/owcl-edge/bin/edge-doctor {SENSORS}")
    assert report.count("is in use by another program") == 2

    guest.run("systemctl start owcl-review; until (: </dev/tcp/127.0.0.1/8765) 2>/dev/null; do sleep 1; done")
    request = r"GET /%s HTTP/1.0\r\nHost: localhost\r\n\r\n"
    ask = f"exec 3<>/dev/tcp/127.0.0.1/8765; printf '{request}' '{{}}' >&3; head -1 <&3"
    token = guest.run(f"cat {HOME}/review-token")
    assert " 401 " in guest.run(ask.format("api/clips")) and " 30" in guest.run(ask.format(f"?token={token}"))
    assert token not in guest.run("journalctl -u owcl-review")
    for unit in ("owcl-edge", "owcl-review"):
        enter = f"nsenter --mount --target $(systemctl show --value -p MainPID {unit})"
        guest.run(f"{enter} test -w {HOME} -a ! -w /etc -a ! -w /opt -a ! -w /home")
    guest.run("systemctl stop owcl-review")


def test_each_sensor_may_be_unplugged_replugged_and_replaced(guest):
    pid = wait_for(guest)["pid"]
    for serial_number in ("IMU1", "IMU2"):
        guest.unplug_imu()
        wait_for(guest, lost=["imu"])
        guest.plug_imu(serial_number)
        wait_for(guest)
    assert "another IMU has taken the place" in guest.run("journalctl -u owcl-edge")
    driver = "/sys/bus/platform/drivers/vivid"
    for replug in (f"echo vivid.0 >{driver}/bind", "rmmod vivid; modprobe vivid vid_cap_nr=7"):
        guest.run(f"echo vivid.0 >{driver}/unbind")
        wait_for(guest, lost=["camera"])
        guest.run(replug)
        assert wait_for(guest)["pid"] == pid
    guest.run("systemctl stop owcl-edge; rmmod vivid; modprobe vivid; udevadm settle")


def test_a_silent_imu_does_not_stop_the_camera(guest):
    guest.perform()
    restart_service(guest)
    guest.run("until journalctl -u owcl-edge | grep -q 'sent nothing'; do sleep 3; done")
    pid = wait_for(guest, lost=["imu"], activity=bool)["pid"]
    guest.perform("walking")
    assert wait_for(guest)["pid"] == pid


def test_the_watchdog_restarts_a_run_that_hangs(guest):
    hung = wait_for(guest)["pid"]
    guest.run(f"kill -STOP {hung}")
    guest.sleep(60)
    wait_for(guest, pid=lambda pid: pid != hung)
    assert "Watchdog timeout" in guest.run("journalctl -u owcl-edge")


def test_it_goes_on_deciding_on_a_read_only_disk(guest):
    guest.run(
        "systemctl stop owcl-edge; sync; echo u >/proc/sysrq-trigger; while test -w /; do sleep 1; done"
    )
    guest.run("systemctl start owcl-edge; sleep 8; systemctl is-active owcl-edge")
    assert "Read-only file system" in guest.run("journalctl -n 20 -u owcl-edge")
    guest.run("systemctl stop owcl-edge")
    events = guest.run(f"owcl edge-run {SENSORS} --duration 5 --events - 2>/dev/null")
    assert events_of(events, "saving") and events_of(events, "decision")[-1]["label"]


def test_what_is_done_after_a_boot_with_no_clock_comes_last_in_the_diary(guest):
    guest.boot(date="1970-01-02")
    guest.perform("jumping")
    guest.run(f"rm -f {HOME}/run/status.json")
    wait_for(guest, activity=lambda activity: activity == "jumping")
    guest.sleep(8)
    guest.run("systemctl disable --now owcl-edge")
    diary = guest.run("owcl edge-diary --all --json 2>/dev/null")
    assert json.loads(diary.splitlines()[-1])["label"] == "jumping", diary


class Ledger:
    """What the worker has reported as finished, which must be there after every cut."""

    def __init__(self):
        self.items, self.erased, self.erasing, self.open_clip = set(), set(), None, None

    def note(self, kind, value, number):
        if kind == "inventory":
            self.check({tuple(item) for item in value})
        elif kind == "recorded":
            self.open_clip = f"cut {number}", value
        elif kind == "erasing":
            self.erasing = value
        elif kind in ("erased", "removed"):
            self.erased.add(value)

    def check(self, found):
        lost = [item for item in self.items - found if item[1] != self.erasing and item[2] not in self.erased]
        assert lost == []
        assert [item for item in found if item[2] in self.erased or item[1] is None] == []
        if self.open_clip:
            label, recorded_s = self.open_clip
            clips = [item for item in found if item[0] == "clip" and item[4] == label]
            saved_s, runs = sum(clip[5] for clip in clips), {clip[1] for clip in clips}
            ends = [item[3] for item in found if item[0] == "stretch" and item[1] in runs]
            journalled_s = max(ends, default=0)
            print(f"{label}: {recorded_s:.1f} s run, {saved_s:.1f} s saved, {journalled_s:.1f} s journalled")
            assert recorded_s - saved_s <= MAX_LOST_S
            assert recorded_s - max(journalled_s, WindowSpec().window_s) <= MAX_LOST_S
        self.items, self.erasing, self.open_clip = found, None, None


def test_power_cuts_lose_nothing_that_was_finished(guest):
    seed = int(os.environ.get("SEED") or random.randrange(10**6))
    print(f"SEED={seed}")
    moments, ledger = random.Random(seed), Ledger()
    guest.run("systemctl disable --now owcl-edge; sync")

    def cut_after(seconds):
        guest.sleep(seconds)
        guest.cut_power()

    for number, work in enumerate([*CUTS, "nothing"]):
        guest.boot(sensors=work == "saving")
        cutter = threading.Thread(target=cut_after, args=[moments.uniform(0, 3)])
        lines = (
            line
            for line in guest.lines(f"owcl python /opt/test/worker.py {work} {number}")
            if line[:2] == '["'
        )
        # The first erasure is left to finish, so that the cut falls among the later ones.
        under_way = 3 if work == "erasing" else 1
        for index, line in enumerate(lines):
            ledger.note(*json.loads(line), number)
            if index == under_way:
                cutter.start()
        if work != "nothing":
            cutter.join()
            print(f"cut {number}, while {work}: {len(ledger.items)} things were finished", flush=True)
    assert {item[0] for item in ledger.items} == {"clip", "label", "lesson", "stretch"} and ledger.erased
