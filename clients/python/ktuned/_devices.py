"""Which devices are alike, by the rules of tuner/plan/device.hpp and device_match.hpp."""

import re

from ._values import Json


def identity(device: Json) -> tuple[object, ...]:
    texts = (device.get(field, "") for field in ("platform", "vendor", "name", "driver"))
    return (device.get("compute_units", 0), *texts)


def named_devices(devices: list[Json], text: str) -> list[Json]:
    """The first device with just that name, or else all whose names contain it."""
    exact = [device for device in devices if device["name"] == text]
    return exact[:1] or [device for device in devices if text.lower() in device["name"].lower()]


def is_one_model(devices: list[Json]) -> bool:
    return len(set(map(_model, devices))) == 1


def _model(device: Json) -> tuple[object, ...]:
    """The identity without what an upgrade of the driver changes."""
    platform, vendor, name = (device.get(field, "") for field in ("platform", "vendor", "name"))
    if platform == "Portable Computing Language":
        name = re.sub("^basic-", "cpu-minimal-", re.sub("^pthread-", "cpu-", name))
    elif platform in ("NVIDIA CUDA", "CUDA"):
        name = name.removeprefix("NVIDIA ")
    elif platform in ("rusticl", "Clover"):
        name = _without_mesa_versions(name)
        vendor = "Mesa" if vendor == "Mesa/X.org" else vendor
    return (device.get("compute_units", 0), platform, vendor, name)


def _without_mesa_versions(name: str) -> str:
    start, bracket, rest = name.rpartition("(")
    if not bracket or not rest.endswith(")"):
        return name
    parts = rest[:-1].split(", ")
    kept = [part.lower() for part in parts if "." not in part and part not in ("radeonsi", "ACO")]
    return f"{start}({', '.join(kept)})"
