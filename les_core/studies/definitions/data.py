from functools import partial

import numpy as np
from pandas import DataFrame

from les_core.detectors.les.presets import preset
from les_core.studies.cell import Budget, Cell
from les_core.studies.findings import Evidence, Part
from les_core.studies.study import Chart, Study, on_each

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


def loss_at_forty(figure: str, found: Evidence) -> np.ndarray:
    whole, part = (found.each(figure, "attack", variant=share) for share in ("100%", "40%"))
    return np.asarray((whole - part).max(0))


STUDY = Study(
    name="data",
    title="Little training data",
    source="the limited-data experiment",
    claim="40% of the training set is enough.",
    differences=(
        "Shares are of our subset's training images, and go on down to 100 images. Every size "
        "trains for equally many steps, not epochs."
    ),
    cells=on_each(cells),
    parts=(
        Part(
            "40% of the images give the whole set's ROC-AUC",
            "40% of the images fall short of the whole set's ROC-AUC",
            "ROC-AUC, 100% minus 40%, on the worst of PGD2, 4 and 8",
            partial(loss_at_forty, "roc_auc"),
            below=0.01,
        ),
        Part(
            "they give its AUC at K",
            "they fall short of its AUC at K",
            "AUC at K, 100% minus 40%, on the worst of them",
            partial(loss_at_forty, "auc_at_k"),
            below=0.03,
        ),
    ),
    charts=(Chart("ROC-AUC", "variant", "roc_auc"), Chart("AUC at K", "variant", "auc_at_k")),
    tidy=by_true_size,
)
