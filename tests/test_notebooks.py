"""Each notebook is stored clean, runs from top to bottom, and leaves no file behind."""

import re
from pathlib import Path

import nbclient
import nbformat
import pytest

NOTEBOOKS = Path(__file__).parents[1] / "notebooks"
EXPECTED = {
    "1-environments.ipynb": r"the Attacker wins 1\d\.\d% of 4096 games",
    "2-train-and-evaluate.ipynb": r"against random +(9\d|100)\.\d%",
    "3-house-rule.ipynb": r"retrained from ppo-v3 for 10,000 steps +[+-]\d+\.\d points",
}


@pytest.mark.parametrize("name", sorted(path.name for path in NOTEBOOKS.glob("*.ipynb")))
def test_a_notebook_runs(name, tmp_path, monkeypatch):
    notebook = nbformat.read(NOTEBOOKS / name, as_version=4)
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in notebook.cells)
    monkeypatch.delenv("MPLBACKEND", raising=False)
    nbclient.execute(notebook, cwd=str(tmp_path), timeout=600)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert re.search(EXPECTED[name], "".join(output.get("text", "") for output in outputs))
    assert any("image/svg+xml" in output.get("data", {}) for output in outputs)
    assert not any(tmp_path.iterdir())
