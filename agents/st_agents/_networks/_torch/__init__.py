"""The networks as torch modules, and their checkpoints. Importing this folder imports torch."""

from .checkpoint import (
    as_bytes,
    checkpoint_bytes,
    described,
    network_from,
    read_checkpoint,
    save_checkpoint,
    warn_if_changed,
)
from .designed import DesignedNetwork
from .device_batch import DeviceBatch
from .devices import SplitPlayer, choose_device, out_of_memory_means
from .module import NetworkModule, save_module
from .network import Network, fast_dtype, seeded
from .observing import MlpShape, mlp_network, users_network
from .transfers import Download, upload
from .trial import depends_on_mode, try_out
