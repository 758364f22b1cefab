"""Running many jobs in this process, on a pool of processes, or on a Dask cluster.

    agent = AgentRef.of("runs/a", rules)
    with Runner(workers, scheduler) as runner:
        for index, result in runner.map(functools.partial(function, agent), jobs):
            ...

A job must be a function of its arguments alone, seeds included. Then it does not matter where it runs.
"""

from .agent_ref import AgentRef, seated
from .call import JobError
from .runner import Runner
from .training import TrainedNetwork, TrainJob, train_network

__all__ = ["AgentRef", "JobError", "Runner", "TrainJob", "TrainedNetwork", "seated", "train_network"]
