"""Self-play PPO. `learner` is the algorithm; `run` gives it a folder, a budget and a progress bar."""
