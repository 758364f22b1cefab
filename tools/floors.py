"""Print pip constraints that hold every direct dependency at the oldest version that we allow.

torch keeps the version of constraints.txt, since another one is a further download of gigabytes.
"""

import re
import tomllib
from pathlib import Path

if __name__ == "__main__":
    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
    for group in (project["dependencies"], *project["optional-dependencies"].values()):
        for requirement in group:
            if (floor := re.fullmatch(r"([\w-]+)(?:\[\w+\])?>=(.+)", requirement)) and floor[1] != "torch":
                print(f"{floor[1]}=={floor[2]}")
