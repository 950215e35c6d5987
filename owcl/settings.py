"""Settings that reject unknown keys, read from YAML and overridden by flags."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ConfigDict, ValidationError

from owcl.errors import UserError
from owcl.files import read_limited

MAX_CONFIG_BYTES = 256 * 1024
MAX_CONFIG_DEPTH = 16


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, protected_namespaces=())


S = TypeVar("S", bound=Settings)


def load_settings(kind: type[S], config: Path | None, flags: Mapping[str, Any] | None = None) -> S:
    """Read `config`, then apply each flag that is not None. A flag's key is dotted: `runtime.threads`."""
    values = _read_yaml(config) if config else {}
    for key, value in (flags or {}).items():
        if value is None:
            continue
        *sections, name = key.split(".")
        section = values
        for part in sections:
            section = section.setdefault(part, {})
            if not isinstance(section, dict):
                raise UserError(f"{config}: '{part}' must be a section of `key: value` lines")
        section[name] = value
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        raise UserError(f"{config or 'settings'}: {first_problem(error)}") from None


def first_problem(error: ValidationError) -> str:
    problem = error.errors(include_input=False)[0]
    where = ".".join(str(part) for part in problem["loc"])
    if problem["type"] == "extra_forbidden":
        return f"unknown key '{where}'"
    cause = problem["msg"].removeprefix("Value error, ")
    return f"{where}: {cause}" if where else cause


class _NoRepeatedKeys(yaml.SafeLoader):
    """PyYAML would silently drop the first of two sections with one name."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        keys = Counter(key.value for key, _ in node.value if isinstance(key, yaml.ScalarNode))
        if repeated := [key for key, count in keys.items() if count > 1]:
            raise ValueError(f"'{repeated[0]}' is given twice")
        return super().construct_mapping(node, deep)


def _read_yaml(path: Path) -> dict[str, Any]:
    text = read_limited(path, MAX_CONFIG_BYTES)
    try:
        depth = 0
        for event in yaml.parse(text):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if isinstance(event, yaml.AliasEvent):  # a few nested ones can stand for gigabytes
                raise UserError(f"{path} uses the alias *{event.anchor}. Write the value out.")
            if depth > MAX_CONFIG_DEPTH:
                raise UserError(f"{path} nests deeper than the limit of {MAX_CONFIG_DEPTH} levels")
        values = yaml.load(text, _NoRepeatedKeys) or {}
    except (yaml.YAMLError, ValueError, OverflowError) as error:
        cause = " ".join(str(error).replace('"<byte string>", ', "").split())
        raise UserError(f"{path} is not valid YAML: {cause}") from None
    except (LookupError, AttributeError, TypeError):  # PyYAML trusts a tag
        raise UserError(f"{path} is not valid YAML: a value does not fit its tag, such as !!bool") from None
    if not isinstance(values, dict):
        raise UserError(f"{path} must hold `key: value` lines")
    # A section whose lines are all commented out reads as None.
    return {key: value for key, value in values.items() if value is not None}
