"""The networks as torch modules, and their checkpoints. Importing this folder imports torch."""

from .checkpoint import (
    NETWORKS,
    as_bytes,
    described,
    network_for,
    network_from,
    read_checkpoint,
    save_checkpoint,
)
from .network import Network, fast_dtype
from .observing import users_network
