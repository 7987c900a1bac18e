from pandas import DataFrame

from les_core.detectors.les.presets import preset
from les_core.studies.cell import Budget, Cell
from les_core.studies.study import Chart, Study, means, on_each

SHARES = (0.1, 0.4, 0.6, 1.0)


def cells(data: str, budget: Budget) -> list[Cell]:
    counted = [
        budget.cells(data, f"{n} images", preset("paper").changed(images=n)) for n in (100, 300)
    ]
    shared = [budget.cells(data, f"{share:.0%}", train_share=share) for share in SHARES]
    return [cell for group in counted + shared for cell in group]


def by_true_size(table: DataFrame) -> DataFrame:
    """The quick budget takes its shares of a few hundred images, and a folder may have fewer."""
    of_the_whole_set = table["variant"].str.endswith("%") & (table["budget"] == "full")
    counts = table["train_images"].map("{} images".format)
    named = table.assign(variant=table["variant"].where(of_the_whole_set, counts))
    return named.drop_duplicates().sort_values("train_images", kind="stable", ignore_index=True)


def loss_at_forty(table: DataFrame, figure: str) -> float:
    """The worst over the attacks."""
    figures = means(table, figure, ["variant", "attack"])
    return float((figures["100%"] - figures["40%"]).max())


STUDY = Study(
    name="data",
    source="the limited-data experiment",
    claim="40% of the training set is enough.",
    differences=(
        "Shares are of our subset's training images, and go on down to 100 images. Every size "
        "trains for equally many steps, not epochs."
    ),
    cells=on_each(cells),
    rules={
        "With 40%, ROC-AUC is within 0.01 of the whole set's on PGD2, 4 and 8.": lambda table: (
            loss_at_forty(table, "roc_auc") <= 0.01
        ),
        "AUC at K is within 0.03 on each.": lambda table: loss_at_forty(table, "auc_at_k") <= 0.03,
    },
    charts=(Chart("ROC-AUC", "variant", "roc_auc"), Chart("AUC at K", "variant", "auc_at_k")),
    tidy=by_true_size,
)
