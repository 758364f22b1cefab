"""From the spelling of an agent to the agent."""

from .shared_host import SharedAgent, SharedHost
from .spec import Spec
from .spelling import CODE, as_a_path, as_stored, built_in, load, network_named, parse, with_version
from .subprocess_agent import Host, SubprocessAgent
