"""--by: one fit for each group of a table's rows, side by side."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from threading import Lock
from typing import TypeVar

import numpy as np

from clusterctl.core.arrays import Columns, Ints
from clusterctl.core.model import Model
from clusterctl.core.progress import Progress
from clusterctl.core.threads import in_parallel
from clusterctl.errors import DataError, FitError, UsageError
from clusterctl.features.groups import Group, Groups
from clusterctl.files.models import GroupedModel, GroupModel
from clusterctl.files.read.tables import Table
from clusterctl.fitting.result import Method, Result
from clusterctl.fitting.training import Training
from clusterctl.settings.jobs import Options
from clusterctl.text import counted, listed

T = TypeVar("T")

MOST_WARNINGS = 10
FEWEST_PARALLEL_ROWS = 1000  # smaller fits are mostly Python, so threads would only contend


@dataclass(frozen=True)
class GroupedResult:
    """The result of each group that could be fitted."""

    groups: Groups
    results: list[tuple[Group, Result]]
    columns: Columns  # for every row of the table, masked where it has no label
    warnings: list[str]

    def labels_of(self, group: Group) -> Ints:
        """The labels of those of a group's rows that have one."""
        return np.ma.compressed(self.columns[""][group.positions])

    def saved(self, method: Method, options: Options) -> GroupedModel[Model]:
        """One model for all groups. Those that are absent keep the models that they had."""
        earlier = options.previous.models if options.previous else {}
        models = earlier | {group.key: result.saved for group, result in self.results}
        settings = method.settings.record() | options.choosing.record() | options.weighting.record()
        return GroupedModel(
            kind=self.results[0][1].saved.kind,
            by=self.groups.by,
            settings=settings | {"na": options.reading.na, "by": self.groups.by},
            groups=tuple(GroupModel(key, model) for key, model in models.items()),
        )


def fit_groups(method: Method, table: Table, options: Options, progress: Progress) -> GroupedResult:
    """Fit each group as a run on its rows alone would. One that cannot be fitted is a warning."""
    progress("reading", 0, None)
    groups, needs = Groups.of(table, options.grouping.by), method.needs(options)
    earlier = options.previous.models if options.previous else {}
    if earlier and tuple(map(table.find.get, options.previous.by)) != groups.by:
        by = ",".join(options.previous.by)
        raise UsageError(f"the model of --align-to was fitted with --by {by}: leave out --by")

    one_at_a_time = Lock()

    def fit(group: Group) -> tuple[Result, Columns]:
        previous, own = earlier.get(group.key), method
        if previous:
            own = method.under(method.settings.inheriting(previous.settings, options.given))
        with one_at_a_time if len(group.positions) < FEWEST_PARALLEL_ROWS else nullcontext():
            result = own.fit(Training(group.table, replace(options, previous=previous), needs))
            if options.saving.save_model:
                _ = result.saved  # on this thread too
            return result, result.usable_columns

    outcomes: list[tuple[Result, Columns] | Exception] = []
    for outcome in in_parallel(lambda group: _attempt(fit, group), groups.members):
        progress("fitting groups", len(outcomes), len(groups.members))
        outcomes.append(outcome)
    said: list[tuple[Group, str]] = []
    results, labelled = [], []
    for group, outcome in zip(groups.members, outcomes, strict=True):
        if isinstance(outcome, Exception):
            said.append((group, f"its rows have no label: {outcome}"))
            continue
        result, columns = outcome
        results.append((group, result))
        labelled.append((group.positions[result.training.dataset.positions], columns))
        said += [(group, each) for each in (*result.training.warnings, *result.warnings)]
    if not results:
        reason = f"In {groups.members[0].name}, {outcomes[0]}" if outcomes else "It has none"
        raise DataError(f"no group of {table.label} could be fitted. {reason}")
    return GroupedResult(groups, results, groups.joined(labelled), group_warnings(groups, said))


def group_warnings(groups: Groups, said: Iterable[tuple[Group, str]]) -> list[str]:
    """Each warning once, with the groups that it is about, and one for rows in no group."""
    about: dict[str, list[str]] = defaultdict(list)
    for group, warning in said:
        about[warning].append(group.name)
    lines = [f"in {_some(names)}, {warning}" for warning, names in about.items()]
    if len(lines) > MOST_WARNINGS:
        lines[MOST_WARNINGS:] = [f"there are {len(lines) - MOST_WARNINGS:,} more such warnings"]
    if keyless := groups.rows - sum(len(group.positions) for group in groups.members):
        lines.append(f"no label for {counted(keyless, 'row')} with no {listed(groups.by)}")
    return lines


def _some(names: Sequence[str]) -> str:
    return listed((f"({name})" if "," in name else name for name in names), 5)


def _attempt(fit: Callable[[Group], T], group: Group) -> T | Exception:
    try:
        return fit(group)
    except (DataError, FitError) as error:
        return error
