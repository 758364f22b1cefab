"""Compiled parts of the agents. They are handed views only, never a whole game."""
