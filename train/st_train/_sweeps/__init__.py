"""Sweeps: a training run for every combination of the values that a config lists."""

from .grid import SWEEP_FILE, is_sweep
from .running import PLOT_FILE, Sweep, SweepGroup, sweep
