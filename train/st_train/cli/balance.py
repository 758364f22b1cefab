import sys
from pathlib import Path
from typing import Annotated

import typer

from st_env._support import going_on_with, printable

from .._balance import TABLES, Begun, plan_for, plan_totals, read_study, run_study, show_plan, show_report
from ._common import (
    JsonOption,
    MoveSecondsOption,
    RulesOption,
    SetOption,
    chosen_rules,
    output_kept_clean,
    print_json,
)
from ._contest import DeviceOption, JudgeOption, SchedulerOption, WorkersOption
from ._settings import settings_option


def balance(
    study: Annotated[
        Path | None, typer.Argument(metavar="[STUDY.toml]", help="A study; flags override its keys.")
    ] = None,
    agents: Annotated[
        list[str] | None, typer.Option("--agent", help="Plays both seats; repeatable. Default: ppo.")
    ] = None,
    games: Annotated[
        int | None, typer.Option(help="Games for each agent. Default: 10000, or for ppo alone 2000 to 4000.")
    ] = None,
    rules: RulesOption = None,
    changes: SetOption = None,
    out: Annotated[
        Path | None, typer.Option(help="The report's folder. Default for a study: runs/balance-STUDY.")
    ] = None,
    update: Annotated[
        bool, typer.Option("--update", help="The study has changed: keep only the jobs that it still needs.")
    ] = False,
    only_plan: Annotated[
        bool, typer.Option("--plan", help="Check the study, show its plan and stop.")
    ] = False,
    explain: Annotated[bool, settings_option(TABLES)] = False,
    move_seconds: MoveSecondsOption = None,
    workers: WorkersOption = None,
    scheduler: SchedulerOption = None,
    device: DeviceOption = "cpu",
    judge_seconds: JudgeOption = None,
    seed: Annotated[int | None, typer.Option(help="Fixes every deal, choice and training run.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Find who wins under these rules, and why.

    A study that was stopped carries on when the same command is given again.

    Example: schotten balance --rules st2 --set cauldrons=2
    """
    if study and not out:
        out = Path("runs", f"balance-{study.stem}")
    chosen = None
    if rules or changes:
        with going_on_with(Begun.read(out).versions):
            base = read_study(study, {}).rules if study and not rules else "st1"
            chosen = chosen_rules(rules, changes, base)
    with output_kept_clean():
        plan = plan_for(study, move_seconds, out, rules=chosen, agents=agents or None, games=games, seed=seed)
        if only_plan:
            show_plan(plan)
        try:
            report = (
                plan_totals(plan)
                if only_plan
                else run_study(plan, out, update, workers, scheduler, True, device, judge_seconds)
            )
        except KeyboardInterrupt:
            if out:
                print("Stopped. The same command carries on from the finished jobs.", file=sys.stderr)
            raise
    if as_json:
        print_json(report)
    elif not only_plan:
        show_report(report)
        if out:
            print(
                printable(f"\nThe report is {out / 'report.html'}, with report.json and games.csv beside it.")
            )
