"""Fill the kernel cache, so that processes started together do not each compile the same code."""

import st_agents
import st_env

if __name__ == "__main__":
    for threads in (1, 2):
        batch = st_env.Batch("st1", 2, seed=0, threads=threads)
        batch.observe()
        batch.step(batch.random_actions())
        assert batch.mask.any()
    batch = st_env.Batch("st1", 2, seed=0, history=True)
    batch.step(batch.random_actions())
    assert batch.views().observation.any() and batch.game(0).history(0)
    game = st_env.Game("st1", seed=0)
    for spelling in ("random", "greedy", "odds", "ismcts:2", "ppo+search:200", "zero"):
        game.play(st_agents.load(spelling, "st1").choose(game.view(game.player), game.legal_moves()))
    while game.position()["deck"]:  # For the solver of endings.
        game.play(game.legal_moves()[0])
    st_agents.load("ppo+search:2", "st1").analyse(game.view(game.player))
