"""Networks as players: what they are shown, how they are stored, and the ones that are shipped."""

from ._encodings import ENCODINGS, Encoded
from ._policy import Evaluator, NetworkEvaluator, Policy, restore_evaluating
from ._shipped import CHECKPOINT_NAME, NETWORK_KINDS, USERS, network_file
