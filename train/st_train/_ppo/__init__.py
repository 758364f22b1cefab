"""Self-play PPO. `learner` is the algorithm: `collect`, `estimate` and `update`, on one of two `objectives`.

`run` gives it a folder, a budget and a progress bar. torch is imported only when training starts.
"""

from .config import BUDGET, ConfigError, RulesField, Spelling, TrainConfig, Trained, is_listed, read_settings
from .curves import plot_curves, plot_groups
from .defaults import DEFAULT_NETWORK, DEFAULTS, FINE_TUNING, Defaults
from .job import STATE_FILES, TrainedNetwork, TrainJob, train_network
from .metrics import BOTS_PLAYED
from .start import SIZES, first_network, network_code, starting_network, try_job
from .stored import CONFIG_FILE, read_config, versions_of_run
from .training import check_resume, train
