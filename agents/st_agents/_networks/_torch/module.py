"""A network in its user's own hands: views in, and a logit for every action out."""

import contextlib
import os
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from st_env import FileError, PositionError, Rules, SchottenError, Views
from st_env._games import checked_views
from st_env._support import brief
from st_env.pickles import pickled_in

from .._checkpoints import open_checkpoint
from .._encodings import ENCODINGS, HAVE_HISTORIES
from .checkpoint import save_checkpoint
from .device_batch import DeviceBatch
from .network import Network


@pickled_in("st_agents._networks._torch")
class NetworkModule(nn.Module):
    """What `st_agents.networks.load` gives. It works in float32, on whatever device you move it to."""

    def __init__(self, name: str, network: Network, rules: Rules) -> None:
        super().__init__()
        self.name, self.network, self.rules = name, network, rules
        self.needs_history = network.encoding in HAVE_HISTORIES
        network.in_float32 = True
        self.eval()

    def _check(self, views: Views) -> None:
        if checked_views(views, "a network").rules != self.rules:
            raise PositionError(
                f"views: they are of {views.rules}, but {self.name} was loaded for {self.rules}"
            )

    def forward(self, views: Views) -> tuple[Tensor, Tensor]:
        """Logits [B, num_actions], with -inf at each illegal action, and values [B], with gradients."""
        self._check(views)
        device = self.network.device
        logits = torch.full((len(views), self.rules.num_actions), -torch.inf, device=device)
        if not len(views):
            return logits, logits.new_zeros(0)
        _, batch = DeviceBatch.encode(ENCODINGS[self.network.encoding], views, device, threads=1)
        output = self.network(batch)
        return logits.index_put((batch.owners, batch.actions), output.logits), output.values

    def evaluate(self, views: Views) -> tuple[np.ndarray, np.ndarray]:
        """As an agent's, with the weights as they are now, in evaluation mode. So `Search` can take it."""
        modes = [(layer, layer.training) for layer in self.modules()]
        try:
            return self.eval().network.policy(self.name, self.rules).evaluate(views)
        finally:
            for layer, is_training in modes:
                layer.training = is_training


def save_module(module: Any, path: str | os.PathLike[str]) -> None:
    if not isinstance(module, NetworkModule):
        raise SchottenError(f"save takes a module that st_agents.networks.load gave, not {brief(module)}")
    if not all(weight.isfinite().all() for weight in module.parameters()):
        raise SchottenError(f"{path} is not written, since some of the module's weights are not finite")
    stored = {}
    with contextlib.suppress(FileError):
        stored = open_checkpoint(path)
    if "training" in stored:
        raise FileError(f"{path} holds a run, which could then not be resumed: choose another name")
    save_checkpoint(Path(path), module.rules, module.network, 0, 0)
