"""Search at the table, for any network."""

from .rollouts import Search
