"""What a study is."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from les_core.attacks.catalogue import Attack
from les_core.evaluation.results import UNLABELLED_NAMES
from les_core.studies.cell import Budget, Cell

if TYPE_CHECKING:
    from pandas import DataFrame

    from les_core.studies.findings import Part


@dataclass(frozen=True)
class Chart:
    """A view of the table: the mean over seeds, with their range."""

    title: str
    x: str
    y: str
    series: str = "attack"
    where: dict[str, Any] = field(default_factory=dict)
    joined: bool = True
    log: bool = False
    note: str = ""


@dataclass(frozen=True)
class Study:
    name: str
    title: str
    source: str  # where the paper makes the claim
    claim: str
    differences: str
    cells: Callable[[Sequence[str], Budget], list[Cell]]
    parts: tuple[Part, ...]
    charts: tuple[Chart, ...]
    data: tuple[str, ...] = ("cifar100",)
    # What its charts show that lies outside the claim, from its table.
    beyond: Callable[[DataFrame], str] = lambda table: ""
    quick_data_sets: int = 1  # how many of them the quick budget covers
    tidy: Callable[[DataFrame], DataFrame] = lambda table: table  # once all is measured


def rows(table: DataFrame, **wanted: Any) -> DataFrame:
    """The rows whose columns have these values, or one of a list of values."""
    # Unlabelled data has these figures under other names.
    for usual, other in UNLABELLED_NAMES.items():
        if other in table:
            table = table.assign(**{usual: table[other].fillna(table.get(usual, table[other]))})
    for column, value in wanted.items():
        values = value if isinstance(value, list) else [value]
        table = table[table[column].isin([v.title if isinstance(v, Attack) else v for v in values])]
    return table


def on_each(
    cells: Callable[[str, Budget], list[Cell]],
) -> Callable[[Sequence[str], Budget], list[Cell]]:
    """For a study that treats each data set on its own."""
    return lambda data, budget: [cell for name in data for cell in cells(name, budget)]
