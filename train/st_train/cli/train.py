from pathlib import Path
from typing import Annotated, Any

import typer

from st_env import __version__
from st_env._rules import OFFERED_PRESETS
from st_env._support import going_on_with, printable, read_json, word

from .._ppo import (
    DEFAULT_NETWORK,
    DEFAULTS,
    ConfigError,
    TrainConfig,
    read_config,
    read_settings,
    versions_of_run,
)
from .._ppo import train as run
from .._sweeps import PLOT_FILE, SWEEP_FILE, is_sweep, sweep
from ._common import (
    INTERRUPTED,
    JsonOption,
    MoveSecondsOption,
    NetworkOption,
    RulesOption,
    SetOption,
    chosen_rules,
    chosen_settings,
    output_kept_clean,
    print_json,
)
from ._contest import percent, print_rows
from ._settings import settings_option


def _sweep(config: Path | None, out: Path, resume: bool, given: dict[str, Any], as_json: bool) -> None:
    with output_kept_clean():
        result = sweep(config, out=out, resume=resume, progress=True, **given)
    if as_json:
        print_json(result.to_dict())
    elif result.finished:
        print("Scores on fresh deals. The 95% intervals include the spread between seeds.\n")
        rows = [["", "seeds", "steps", "games", *(f"against {bot}" for bot in result.groups[0].scores)]]
        for group in result.groups:
            scores = map(percent, group.scores.values(), group.intervals.values())
            rows.append([group.label, str(len(group.runs)), f"{group.steps:,}", f"{group.games:,}", *scores])
        print_rows(rows)
        print(printable(f"\nThe runs are in {out}, and their learning curves in {out / PLOT_FILE}."))
    else:
        print(printable(f"Stopped early. Go on with: schotten train --out {out} --resume"))
    if not result.finished:
        raise typer.Exit(INTERRUPTED)


def train(
    config: Annotated[
        Path | None, typer.Argument(metavar="[CONFIG.toml]", help="Settings; flags override them.")
    ] = None,
    rules: RulesOption = None,
    changes: SetOption = None,
    minutes: Annotated[
        float | None, typer.Option(help="Train this long in all. The default budget is 5 minutes.")
    ] = None,
    steps: Annotated[int | None, typer.Option(help="Train on this many decisions in all.")] = None,
    out: Annotated[Path | None, typer.Option(help="The run's folder. Default: runs/PRESET.")] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Go on with the run in that folder.")] = False,
    network: NetworkOption = None,
    init: Annotated[
        str | None, typer.Option(help="Start from this network: ppo, a run or a checkpoint.")
    ] = None,
    workers: Annotated[
        int | None, typer.Option(help="Processes. Default: one for each core, up to 8.")
    ] = None,
    device: Annotated[str | None, typer.Option(help="auto (whichever is faster), cpu or cuda.")] = None,
    settings: Annotated[
        list[str] | None,
        typer.Option("--with", metavar="KEY=VALUE", help="Any other key that --settings lists; repeatable."),
    ] = None,
    explain: Annotated[bool, settings_option({"": TrainConfig}, DEFAULTS[DEFAULT_NETWORK])] = False,
    move_seconds: MoveSecondsOption = None,
    on_fault: Annotated[str | None, typer.Option(help="When the opponent fails: stop, or forfeit.")] = None,
    seed: Annotated[int | None, typer.Option(help="Fixes the first weights and every deal.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Train a network by self-play PPO.

    Settings that list values, as in --with 'seed=[0,1,2]', make a sweep: a run for each combination.

    Example: schotten train --rules st2 --minutes 5 --out runs/a
    """
    flags: dict[str, object] = {
        "minutes": minutes,
        "steps": steps,
        "network": network,
        "init": init,
        "workers": workers,
        "device": device,
        "seed": seed,
        "move_seconds": move_seconds,
        "on_fault": on_fault,
    }
    given = chosen_settings(settings, **flags)
    if rules and "rules" in given:
        raise ConfigError("rules are given twice: by --rules, and by --with")
    if is_sweep(config, given) or (resume and out and (out / SWEEP_FILE).exists()):
        if changes and not rules:
            raise ConfigError("in a sweep, --set needs --rules; or give the options in the config's rules")
        given |= {"rules": chosen_rules(rules, changes)} if rules else {}
        return _sweep(
            config, out or Path("runs", f"sweep-{config.stem}" if config else "sweep"), resume, given, as_json
        )
    named = (read_settings(config) | given).get("rules")
    if out is None:
        typed = word(rules or named or "st1")
        out = Path(
            "runs", typed if typed in OFFERED_PRESETS else chosen_rules(rules, None, named or typed).preset
        )
    if rules or changes:
        stored = read_config(out).rules if resume and (out / "config.json").exists() else "st1"
        with going_on_with(versions_of_run(out) if resume else {}):
            given["rules"] = chosen_rules(rules, changes, named or stored)
    with output_kept_clean():
        result = run(config, out=out, resume=resume, progress=True, **given)
    if result is None:
        return
    if as_json:
        origin = read_json(out / "provenance.json")
        made = {"version": __version__, "hashes": origin["hashes"]}
        print_json(result._asdict() | {"checkpoint": str(result.checkpoint)} | made)
    else:
        print(f"{result.steps:,} steps in {result.seconds:.0f} s. The network is in {result.checkpoint}.")
        if ":" in (code := read_json(out / "config.json")["network"]):
            print(printable(f"As an agent it is {code}@{out}"))
        if not result.finished:
            print(f"Stopped early. Go on with: schotten train --out {out} --resume")
    if not result.finished:
        raise typer.Exit(INTERRUPTED)
