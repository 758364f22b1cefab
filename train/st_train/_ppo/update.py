"""Updating: one pass of gradient steps over the samples.

Their targets go to the device in one upload, and the metrics come back in one download at the end. So the
host never waits for a minibatch, unless it shares its gradient with other workers.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor

from st_agents._networks._torch import DeviceBatch, Download, Network, upload
from st_env import SchottenError

from .config import TrainConfig
from .estimate import Samples, Targets
from .muon import Muon
from .objectives import Objective, total_loss
from .process_group import ProcessGroup
from .schedule import Schedule

_MAX_GRADIENT_NORM = 1.0


class Diverged(SchottenError):
    """The loss is no longer a number."""


def optimisers_for(network: Network, muon: bool) -> list[torch.optim.Optimizer]:
    """Muon for the weights of linear layers, if wanted, and Adam for the rest."""
    matrices = network.matrices() if muon else []
    others = [
        weight
        for weight in network.parameters()
        if weight.requires_grad and not any(weight is each for each in matrices)
    ]
    adam = [torch.optim.Adam(others, betas=(0.9, 0.99), fused=True)] if others else []
    return [*adam, Muon(matrices)] if matrices else [*adam]


def minibatches(samples: Samples | None, count: int) -> Iterator[tuple[DeviceBatch, Targets] | None]:
    """This many, with None for each that would be empty."""
    if samples is None:
        yield from [None] * count
        return
    rows, *targets = upload([samples.rows, *samples.targets], samples.batch.counts.device)
    cuts = np.arange(count + 1) * len(rows) // count
    for part in map(slice, cuts.tolist(), cuts[1:].tolist()):
        if part.start == part.stop:
            yield None
            continue
        batch = samples.batch.take(
            rows[part], int(samples.moves[part].sum()), int(samples.grid_rows[part].sum())
        )
        yield batch, Targets(*(each[part] for each in targets))


def update(
    network: Network,
    optimisers: Sequence[torch.optim.Optimizer],
    samples: Samples | None,
    objective: Objective,
    config: TrainConfig,
    schedule: Schedule,
    group: ProcessGroup,
    depends_on_mode: bool = False,
) -> dict[str, float]:
    """Returns the mean of each metric. Every worker takes the same steps, even one that has no samples.

    `depends_on_mode` says that the network answers otherwise in training mode than in play.
    """
    (total,) = group.total(len(samples.rows) if samples else 0)
    weights = [each for each in network.parameters() if each.requires_grad]
    logged: defaultdict[str, list[Tensor]] = defaultdict(list)
    for optimiser in optimisers:
        optimiser.param_groups[0]["lr"] = schedule.learning_rate

    for minibatch in minibatches(samples, max(1, round(total / group.size / config.minibatch))):
        network.zero_grad()
        if minibatch:
            batch, targets = minibatch
            in_training = config.train_mode and len(batch.counts) > 1  # One sample has no batch statistics.
            with torch.no_grad():
                as_played = network(batch).logits.clone() if in_training and depends_on_mode else None
            with network.learning(in_training):
                loss, metrics = total_loss(
                    network, batch, targets, objective, config, schedule.entropy_bonus, as_played
                )
                loss.backward()
            for name, metric in metrics.items():
                logged[name].append(metric)
        group.average_gradients(weights)
        logged["norm"].append(torch.nn.utils.clip_grad_norm_(weights, _MAX_GRADIENT_NORM, foreach=True))
        for optimiser in optimisers:
            optimiser.step()

    found = Download([torch.stack(each).float().mean() for each in logged.values()]).wait()
    means = dict(zip(logged, map(float, found), strict=True))
    if not np.isfinite(means.pop("norm")):
        raise Diverged(
            "the loss stopped being finite; the last checkpoint is untouched. Try a lower learning_rate"
        )
    return means
