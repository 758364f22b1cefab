import ast
import doctest
import importlib
import inspect
import itertools
import json
import re
import runpy
from pathlib import Path

import pytest

import st_agents
import st_env
import st_train
from st_agents._outside import Program
from st_train._balance.study import Study, read_study
from st_train._ppo import DEFAULTS, TrainConfig
from st_train.cli import COMMANDS, main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]


@pytest.mark.parametrize(
    "page", [page for page in PAGES if ">>>" in page.read_text()], ids=lambda page: page.name
)
def test_the_examples_give_what_the_page_says(page, tmp_path, monkeypatch):
    (tmp_path / "configs").symlink_to(ROOT / "configs")
    monkeypatch.chdir(tmp_path)
    text = re.sub(r"^```.*$", "", page.read_text(), flags=re.MULTILINE)  # A fence is no expected output.
    examples = doctest.DocTestParser().get_doctest(text, {}, page.name, str(page), 0)
    failed, attempted = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(examples)
    assert attempted
    assert not failed


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_an_example_in_its_help(command, capsys):
    with pytest.raises(SystemExit):
        main([command, "--help"])
    assert re.search(rf"Examples?:\s+schotten {command}", capsys.readouterr().out)


def test_the_leaderboard_is_what_the_table_shows():
    page = (ROOT / "docs" / "results.md").read_text()
    rows = runpy.run_path(str(ROOT / "tools" / "leaderboard.py"))["rows"]()
    assert len(rows) > 5 and "\n".join(rows) in page


def test_the_figures_of_the_readme_are_those_of_the_results():
    def figures(text):
        return set(re.findall(r"(?<![\w:.,-])-?\d(?:[\d,.]*\d)?%?", re.sub(r"`.*?`", "", text)))

    shown = (ROOT / "README.md").read_text().split("\n## Figures")[1].split("\n## ")[0]
    results = (ROOT / "docs" / "results.md").read_text()
    sections = re.findall(r"^### (.*?)\n(.*?)(?=^### |\Z)", shown, re.MULTILINE | re.DOTALL)
    assert len(sections) == 3
    for title, text in sections:
        source = results.split(f"\n## {title}\n")[1].split("\n## ")[0]
        assert figures(text) and figures(text) <= figures(source), title
        for agent, row in re.findall(r"^\| (`.*?` \|)(.*)", text, re.MULTILINE):
            rows = [line for line in source.splitlines() if line.startswith(f"| {agent}")]
            assert any(figures(row) <= figures(line) for line in rows), agent


@pytest.mark.parametrize("package", [st_env, st_agents, st_train], ids=lambda package: package.__name__)
def test_the_api_reference_has_every_public_name(package):
    listed = re.findall(r"^::: (.*)", (ROOT / f"docs/api/{package.__name__}.md").read_text(), re.MULTILINE)
    for name in package.__all__:
        module = getattr(getattr(package, name), "__module__", None)
        assert f"{package.__name__}.{name}" in listed or module in listed or name.isupper(), name


def test_the_api_reference_explains_every_key_of_a_config_and_a_study():
    listed = re.findall(r"^::: (.*)\.(\w+)", (ROOT / "docs/api/settings.md").read_text(), re.MULTILINE)
    assert len(listed) > 5
    for module, name in listed:
        body = ast.parse(inspect.getsource(getattr(importlib.import_module(module), name))).body[0].body
        for key, after in itertools.pairwise([*body, None]):
            if isinstance(key, ast.AnnAssign):
                assert isinstance(after, ast.Expr), f"{name}.{key.target.id} has no docstring"


def test_the_studies_of_the_guide_are_valid(tmp_path):
    studies = re.findall(r"```toml\n(.*?)```", (ROOT / "docs/guides/balance.md").read_text(), re.DOTALL)
    assert len(studies) == 3
    for study in studies:
        (tmp_path / "study.toml").write_text(study)
        assert read_study(tmp_path / "study.toml", {}).rules.preset == "st2"


def test_the_table_of_defaults_is_the_trainers():
    section = (ROOT / "docs" / "training.md").read_text().split("## Defaults")[1].split("## ")[0]
    rows = [line.strip("|").split("|") for line in section.splitlines() if line.startswith("| `")]
    shown = {
        key.strip("` "): [float(x.replace(",", "")) if x.strip() else None for x in row] for key, *row in rows
    }
    assert shown == {key: [column[key] for column in DEFAULTS.values()] for key in DEFAULTS["hybrid"]}


@pytest.mark.parametrize(
    ("command", "model", "shown"),
    [("train", TrainConfig, "clip (default: 0.2)"), ("balance", Study, "training.seeds (default: 4)")],
)
def test_the_help_leads_to_every_setting(command, model, shown, capsys):
    for flag in ("--help", "--settings"):
        with pytest.raises(SystemExit, match="0"):
            main([command, flag])
    out = capsys.readouterr().out
    assert "--settings" in out and shown in out
    assert set(model.model_fields) <= set(re.findall(r"^(\w+)(?: \(default.*)?\n    \S", out, re.MULTILINE))


def test_the_request_in_the_manual_is_the_one_that_a_program_gets(monkeypatch):
    (shown,) = re.findall(r"```json\n(.*?)```", (ROOT / "docs/benchmarking.md").read_text(), re.DOTALL)
    game, sent = st_env.Game(ROOT / "configs/tiny-st1.toml", seed=1), []
    game.play("G2@1")
    answer = b'{"move": "R4@1"}'
    monkeypatch.setattr(Program, "_exchange", lambda self, seat, request: sent.append(request) or answer)
    st_agents.load("cmd:true", game.rules).choose(game.view(1), game.legal_moves(), game.history(1))
    assert sent[0] | {"game": 17} == json.loads(shown)
