"""From the spelling of an agent to the agent."""

from .spec import SHIPPED_NAMES, Spec
from .spelling import load, parse
