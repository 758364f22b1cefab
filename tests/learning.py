"""Helpers for tests of the learner's parts."""

import numpy as np
import torch

from st_agents._networks._torch import DeviceBatch
from st_train._ppo.estimate import Targets
from st_train._ppo.update import minibatches


def whole(samples):
    """All the samples as one minibatch."""
    return next(minibatches(samples, 1))


def on_cpu(encoded):
    return DeviceBatch.of(encoded, torch.device("cpu"))


def one_target(lanes, alternatives=(), paired_advantages=()):
    """The first move was played for certain, and won."""
    ones, first = torch.ones(1), torch.zeros(1, dtype=torch.int64)
    paired = (
        torch.tensor([alternatives], dtype=torch.int64),
        torch.from_numpy(np.float32([paired_advantages])),
    )
    return Targets(first, ones, ones, ones, torch.zeros(1, lanes), ones, *paired, ones < 0, torch.zeros(1, 0))
