"""The balance lab. A study (`study`) becomes a `plan`, whose `series` are `run` into a `folder`.
Their rows (`games`) are summed up (`tally`, `figures`) and shown (`sheet`, `plots`, `page`)."""

from .api import balance
from .begun import Begun
from .plan import plan_for
from .run import run_study
from .study import TABLES, read_study
from .terminal import plan_totals, show_plan, show_report
