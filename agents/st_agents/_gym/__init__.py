"""One seat of a game as a Gymnasium environment, single or vectorised, with any agent in the other."""

from .single import SeatEnv, Setting
from .vector import SeatVectorEnv
