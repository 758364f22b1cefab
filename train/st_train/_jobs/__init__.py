"""Running many jobs in this process, on a pool of processes, or on a Dask cluster.

    agent = entered("runs/a", rules)
    with Runner(workers, scheduler) as runner:
        for index, result in runner.map(functools.partial(function, agent), jobs):
            ...

A job must be a function of its arguments alone, seeds included. Then it does not matter where it runs.
"""

from .agents import (
    checked_device,
    dismiss_bots,
    entered,
    is_abandoned,
    limited,
    own_agent,
    provenance,
    seated,
    seeded_globals,
    versions_in_use,
)
from .call import JobError
from .locks import LOCK_FILE, locked
from .processor import cores, one_thread
from .runner import Runner
from .stopping import STOP_SIGNALS, ignore_echoes, stopping_in_order
from .worker import listening
