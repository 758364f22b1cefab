"""Scientiae, a separate game. Its public face is `st_env.scientiae_v0`."""
