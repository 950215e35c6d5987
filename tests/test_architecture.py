import ast
import subprocess
import sys
from collections import Counter
from graphlib import TopologicalSorter
from importlib.metadata import distribution
from pathlib import Path

import pytest
from setuptools import find_packages

ROOT = Path(__file__).parents[1]
# A module belongs to the longest name that fits it, and imports only from its own layer or an earlier one.
LAYERS = [
    "owcl",
    "owcl.novelty",
    "owcl.model",
    "owcl.runtime",
    "owcl.features",
    "owcl.prototype",
    "owcl.stretches",
    "owcl.recognition",
    "owcl.sensors",
    "owcl.calibration",
    "owcl.home",
    "owcl.datasets",
    "owcl.learning",
    "owcl.methods",
    "owcl.export",
    "owcl.edge",
    "owcl.edge.saving",
    "owcl.edge.teaching",
    "owcl.edge.diary",
    "owcl.edge.mqtt",
    "owcl.edge.run",
    "owcl.edge.review",
    "owcl.edge.calibrate",
    "owcl.edge.doctor",
    "owcl.edge.commands",
    "owcl.evaluation",
    "owcl.api",
]
DESKTOP_LAYERS = {"owcl.learning", "owcl.methods", "owcl.export", "owcl.evaluation"}
DESKTOP_LIBRARIES = {"torch", "timm", "onnx", "sklearn", "scipy", "matplotlib"}
MAX_FILES_IN_A_FOLDER = 15

PACKAGES = {name: ROOT / name.replace(".", "/") for name in find_packages(str(ROOT), include=["owcl*"])}
TREES = {
    f"{package}.{path.stem}".removesuffix(".__init__"): ast.parse(path.read_text(encoding="utf-8"))
    for package, folder in PACKAGES.items()
    for path in folder.glob("*.py")
}


def imports_in(tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, "imports are absolute"
            for alias in node.names:
                yield module if (module := f"{node.module}.{alias.name}") in TREES else node.module


# `owcl` itself only hands out the names of `owcl.api`, when they are asked for.
IMPORTS = {module: set(imports_in(tree)) for module, tree in TREES.items() if module != "owcl"}


def layer_of(module):
    return max((layer for layer in LAYERS if f"{module}.".startswith(f"{layer}.")), key=len, default=module)


def imports_by_layer():
    return [(module, layer_of(module), layer_of(name)) for module, names in IMPORTS.items() for name in names]


def test_imports_point_down():
    inner = [(module, own, other) for module, own, other in imports_by_layer() if other in LAYERS]
    assert inner
    assert [(module, other) for module, own, other in inner if LAYERS.index(other) > LAYERS.index(own)] == []


def test_the_device_needs_nothing_of_the_desktop():
    forbidden = DESKTOP_LAYERS | DESKTOP_LIBRARIES
    on_the_device = [row for row in imports_by_layer() if row[1] not in {*DESKTOP_LAYERS, "owcl.api"}]
    assert [row for row in on_the_device if {row[2], row[2].partition(".")[0]} & forbidden] == []


def test_folders_are_imported_under_the_one_installed_name():
    folders = {path.parent.name for path in ROOT.glob("*/__init__.py")} - {"owcl"}
    assert [row for row in imports_by_layer() if row[2].partition(".")[0] in folders] == []


def test_there_is_no_import_cycle():
    assert set(TopologicalSorter(IMPORTS).static_order()) >= IMPORTS.keys()


def test_no_two_classes_share_a_name():
    nodes = (node for tree in TREES.values() for node in tree.body if isinstance(node, ast.ClassDef))
    names = Counter(node.name for node in nodes if not node.name.startswith("_"))
    assert [name for name, count in names.items() if count > 1] == []


def test_no_folder_is_crowded():
    sizes = {name: len(list(folder.glob("[!_]*.py"))) for name, folder in PACKAGES.items()}
    assert {name: size for name, size in sizes.items() if size > MAX_FILES_IN_A_FOLDER} == {}


@pytest.mark.parametrize("command", distribution("owcl-edge").entry_points, ids=lambda entry: entry.name)
def test_help_loads_nothing_heavy(command):
    script = f"from {command.module} import main; main()"
    arguments = [sys.executable, "-X", "importtime", "-c", script, "--help"]
    result = subprocess.run(arguments, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "Usage" in result.stdout
    assert "typer" in imported
    assert not imported & {"torch", "numpy", "cv2", "onnxruntime", "fastapi"}
