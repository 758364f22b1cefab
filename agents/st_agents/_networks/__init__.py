"""Networks as players: what they are shown, how they are stored, and the ones that are shipped."""

from ._checkpoints import (
    CHECKPOINT_NAME,
    NETWORK_KINDS,
    USERS,
    array_network,
    check_rules,
    kind_of,
    open_checkpoint,
)
from ._encodings import ENCODINGS, HAVE_FEATURES, HAVE_HISTORIES, Encoded
from ._features import Features, features
from ._policy import VIEWS_IN_A_GPU_PASS, Evaluator, Policy
from ._shipped import SHIPPED_NAMES, SHIPPED_VERSIONS, network_file, shipped_version, written_name
