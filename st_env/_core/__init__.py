"""The compiled rules. Private: layouts and kernels change whenever that buys speed.

In kernels `r` is one rules record, `s` one game record (both in `layout`), and `p` a player.
Lanes count from 0, and a set of cards or lanes is an integer with one bit for each.
"""
