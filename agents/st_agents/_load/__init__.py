"""From the spelling of an agent to the agent."""

from .apart import Apart, Host
from .spec import Spec
from .spelling import CODE, load, parse
