# The version of .python-version where it is installed. ONNX Runtime has no build for a later one.
PYTHON ?= $(firstword $(shell command -v python$(file <.python-version)) python3)
BIN := .venv/bin
INSTALLED := .venv/.installed

# The tests run three at a time, as many of them wait on real time.
# Each would otherwise start a thread for every core.
ONE_THREAD := OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1

# As many as fit in half an hour. Those that kill a command start Python too often for an emulator.
# Two others need a real /proc, and a Python that can change its time zone.
ARM_TESTS ?= $(addprefix tests/,owcl sensors home calibration datasets) \
	$(addprefix tests/edge/,diary doctor mqtt review saving teaching/test_add_camera.py) \
	-k 'not kill and not hold_a_file and not test_periods'

.PHONY: demo test lint install device-test arm-test

demo: $(INSTALLED)
	$(BIN)/edge-run --demo

test: $(INSTALLED)
	$(ONE_THREAD) $(BIN)/pytest -q -n 3 --dist loadfile

# These two are slow, and need emulators. CONTRIBUTING.md says what each covers.
device-test: $(INSTALLED)
	PYTHON=$(BIN)/python tests/device/build.sh build/guest
	OWCL_GUEST=build/guest $(BIN)/pytest -x -v -s tests/device/scenarios.py

arm-test: $(INSTALLED)
	PYTHON=$(BIN)/python tests/device/arm.sh build/arm $(ARM_TESTS)

lint: $(INSTALLED)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

install: $(INSTALLED)

$(INSTALLED): setup.cfg pyproject.toml .python-version
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[train,dev]'
	touch $@
