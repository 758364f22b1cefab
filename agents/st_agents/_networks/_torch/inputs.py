"""What a network on the observation is handed: whatever the parameters of its `forward` name."""

import inspect
from typing import Any

import torch
from torch import nn

from ..._agent import parameter_names
from ..._kernels.cards import UNIT
from .._encodings import (
    HAVE_FEATURES,
    HAVE_HISTORIES,
    OBSERVATIONS,
    WITH_FEATURES,
    WITH_HISTORIES,
    WITH_HISTORIES_AND_FEATURES,
)
from .._features import Features, features_in
from .device_batch import DeviceBatch


def encoding_for(parameters: set[str], stored: int | None = None) -> int:
    """If it was `stored` without features, a parameter of that name is its word for the observation."""
    has_history = "history" in parameters
    if "features" in parameters and stored in (None, *HAVE_FEATURES):
        return WITH_HISTORIES_AND_FEATURES if has_history else WITH_FEATURES
    return WITH_HISTORIES if has_history else OBSERVATIONS


def has_critic(module: nn.Module) -> bool:
    """A layer named `critic`, or a method that takes no `state`, is the network's own affair."""
    critic = getattr(module, "critic", None)
    return inspect.ismethod(critic) and "state" in parameter_names(critic)


def call_forward(module: nn.Module, parameters: set[str], encoding: int, batch: DeviceBatch) -> Any:
    """The module's answer. Without `features`, its first two parameters may have any names.

    It is given copies, which it may change.
    """

    def by_view(place: int) -> torch.Tensor:
        return batch.by_view[place][: len(batch.counts)]

    named: dict[str, Any] = {"history": by_view(2).long()} if encoding in HAVE_HISTORIES else {}
    if encoding not in HAVE_FEATURES:
        return module(by_view(0).float(), by_view(1).bool(), **named)
    if "observation" in parameters:
        named["observation"] = by_view(0).float()
    if "mask" in parameters:
        named["mask"] = by_view(1).bool()
    stored: Any = features_in(batch)
    fields = [*(each.float() / UNIT for each in stored[:3]), *(each.clone() for each in stored[3:])]
    return module(features=Features(*fields), **named)
