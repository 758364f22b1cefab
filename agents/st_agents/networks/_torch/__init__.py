"""The networks as torch modules, and their checkpoints. Importing this folder imports torch."""

from .checkpoint import as_bytes, described, network_from, read_checkpoint, save_checkpoint
from .designed import DesignedNetwork
from .network import Network, fast_dtype
from .observing import MlpShape, mlp_network, users_network
