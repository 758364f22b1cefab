"""Self-play PPO. `learner` is the algorithm; `run` gives it a folder, a budget and a progress bar.

torch is imported only when training starts.
"""

from .config import (
    FINE_TUNING,
    ConfigError,
    RulesField,
    Spelling,
    TrainConfig,
    Trained,
    read_settings,
    starting_network,
)
from .job import TrainJob, train_network
from .training import train
