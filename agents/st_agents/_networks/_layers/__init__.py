"""The layers of the built-in networks, written once for torch and for numpy. Nothing here imports torch."""

from .arrays import DESIGNS, SEE_CARDS, ArrayNetwork
from .cards import CardsShape
from .design import Depth, Inputs, NetworkOutput, Width
from .odds import OddsShape
from .widening import widened
