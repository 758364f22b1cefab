"""A network of your own: schotten train --rules st2 --network examples/my_net.py:Net --out runs/mine"""

from torch import nn

import st_env


class Net(nn.Module):
    def __init__(self, rules):
        super().__init__()
        entries = st_env.Batch(rules, size=1).observe().shape[1]
        self.body = nn.Sequential(nn.Linear(entries, 128), nn.LayerNorm(128), nn.ReLU())
        self.policy, self.value = nn.Linear(128, rules.num_actions), nn.Linear(128, 1)

    def forward(self, observation, mask):
        hidden = self.body(observation.log1p())
        return self.policy(hidden), (self.value(hidden)[:, 0] / 8).tanh()
