"""The methods, by the name that `--method` takes."""

from copy import deepcopy
from dataclasses import dataclass
from inspect import isabstract
from pkgutil import resolve_name

from owcl.errors import UserError
from owcl.learning.data.layouts import DataSet, survey
from owcl.learning.learner import Card, Learner
from owcl.learning.networks.backbone import FrameNetwork
from owcl.learning.plugins import find_plugin, name_of, short_name
from owcl.learning.settings import TrainSettings, overridden

METHODS = {
    "prototype": "owcl.learning.methods.prototype:PrototypeLearner",
    "mand": "owcl.learning.methods.mand:Mand",
    "god": "owcl.learning.methods.god.learner:God",
    "finetune": "owcl.learning.methods.finetune:Finetune",
    "er": "owcl.learning.methods.er:ExperienceReplay",
    "icarl": "owcl.learning.methods.icarl:Icarl",
    "derpp": "owcl.learning.methods.derpp:DarkExperienceReplay",
    "foster": "owcl.learning.methods.foster:Foster",
    "cmr-mfn": "owcl.learning.methods.cmr_mfn:CmrMfn",
}
MIN_BANDWIDTH_HZ = 1.0


@dataclass(frozen=True)
class Method:
    name: str  # as checkpoints, bundles and tables show it
    learner: type[Learner]


def find_method(given: str | type[Learner]) -> Method:
    """This imports what `given` names, so it must come from the user, and never from a stored file."""
    found: object
    if isinstance(given, str):
        name = short_name(given)
        found = resolve_name(METHODS[name]) if name in METHODS else find_plugin("method", given, METHODS)
    else:
        name, found = name_of(given), given
    if not (isinstance(found, type) and issubclass(found, Learner)):
        raise UserError(f"{name} is not a method. Give a class that derives from one in owcl.methods.")
    if isabstract(found):
        raise UserError(f"the method {name} lacks {', '.join(sorted(found.__abstractmethods__))}. Add that.")
    return Method(next((short for short, full in METHODS.items() if full == name), name), found)


class Blank:
    """Makes learners that know nothing yet, for the sensors that a data set has."""

    def __init__(self, settings: TrainSettings, data: DataSet, method: Method | None = None) -> None:
        self.method = method or find_method(settings.method)
        settings = overridden(self.method.learner.defaults, settings)
        found = survey(data)
        window = settings.window
        if found.imu_rate_hz and "imu_bandwidth_hz" not in window.model_fields_set:
            bandwidth_hz = max(MIN_BANDWIDTH_HZ, min(round(found.imu_rate_hz / 2, 1), window.imu_rate_hz / 2))
            window = window.model_copy(update={"imu_bandwidth_hz": bandwidth_hz})
        settings = settings.model_copy(update={"window": window, "method": self.method.name})
        self._card = Card(settings=settings, sensors=found.sensors, imu_frame=data.imu_frame)
        has_camera = "camera" in found.sensors
        self._backbone = FrameNetwork(settings.backbone, settings.image_px) if has_camera else None

    def learner(self, **changed_settings: object) -> Learner:
        settings = self._card.settings.model_copy(update=changed_settings)
        card = self._card.model_copy(update={"settings": settings})
        return self.method.learner(card, deepcopy(self._backbone))
