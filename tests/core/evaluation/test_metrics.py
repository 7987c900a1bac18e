import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.stats import binomtest
from sklearn import metrics as reference
from support import stored_evaluation

from les_core import LesError
from les_core.base.ranking import roc_auc
from les_core.base.tables import to_latex
from les_core.detectors.calibration import percentile_threshold
from les_core.evaluation import metrics, uncertainty
from les_core.evaluation.intervals import roc_auc_interval
from les_core.evaluation.overall import mean_right
from les_core.evaluation.spectra import operator_norm, power_spectrum
from les_core.evaluation.trial import Trial

# Few distinct values, so that ties are common.
energies = st.lists(st.integers(0, 12), min_size=1, max_size=40).map(lambda v: np.float32(v) / 4)


def labelled(natural, adversarial):
    return [0] * len(natural) + [1] * len(adversarial), np.concatenate([natural, adversarial])


@given(energies, energies)
def test_roc_matches_scikit_learn(natural, adversarial):
    truth, scores = labelled(natural, adversarial)
    assert roc_auc(natural, adversarial) == pytest.approx(reference.roc_auc_score(truth, scores))
    expected = reference.roc_curve(truth, scores, drop_intermediate=False)[:2]
    np.testing.assert_allclose(metrics.roc_curve(natural, adversarial), expected)


@given(energies, energies, st.floats(1, 100))
def test_auc_at_k_is_the_auc_of_the_decisions(natural, adversarial, k):
    truth, scores = labelled(natural, adversarial)
    threshold = percentile_threshold(natural, k)
    expected = reference.roc_auc_score(truth, scores.astype(float) > threshold)
    assert metrics.auc_at_k(natural, adversarial, threshold) == pytest.approx(expected)


def test_every_figure_of_a_case_worked_by_hand():
    trial = Trial(
        natural=np.float32([[1], [2], [3], [6], [1]]),
        attacked=np.float32([[7], [3], [8], [9], [1]]),
        changed=np.array([1, 1, 1, 1, 0], bool),
        right_before=np.array([1, 1, 1, 1, 0], bool),
        right_after=np.array([0, 0, 1, 0, 0], bool),
    )
    assert trial.counts(3) == {"accepted": 4, "false_alarms": 1, "missed": 1, "caught": 3}
    assert trial.slipped_through(3).sum() == 1
    assert trial.figures(3) == pytest.approx(
        {
            "roc_auc": 18.5 / 20,
            "auc_at_k": (3 / 4 + 4 / 5) / 2,
            "detection_rate": 3 / 4,
            "false_alarm_rate": 1 / 5,
            "detection_among_successes": 2 / 3,
            "attack_success": 3 / 4,
            "accuracy": 3 / 5,
            "error": 2 / 5,  # The unchanged, misclassified image counts here and nowhere else.
            "accuracy_without_detector": 4 / 5,
            "error_without_detector": 4 / 5,
            "separation": 27 / 4 - 13 / 5,
            "unchanged": 1,
        }
    )


def test_an_attack_that_changed_nothing_has_no_detection_figures():
    same, no = np.ones((3, 1), np.float32), np.zeros(3, bool)
    figures = Trial(same, same, no, ~no, ~no).figures(2)
    assert np.isnan([figures["roc_auc"], figures["detection_rate"]]).all()
    assert figures["error"] == 0


@pytest.mark.parametrize("k", [-1, 100.5, float("nan")])
def test_k_must_be_a_percentile(k):
    with pytest.raises(LesError, match="0 to 100"):
        percentile_threshold(np.ones(5), k)


def test_cost_and_precision():
    assert metrics.expected_cost(0.9, 0.05, 0.01, 100, 1) == pytest.approx(0.1 + 0.0495)
    assert metrics.precision(0.9, 0.05, 0.01) == pytest.approx(9 / 58.5)


def test_false_alarm_range_matches_simulation():
    rates = 1 - np.percentile(np.random.default_rng(0).random((4000, 200)), 95, axis=1)
    expected = np.percentile(rates, [2.5, 97.5])
    np.testing.assert_allclose(uncertainty.false_alarm_range(200, 95), expected, atol=0.003)


@pytest.mark.parametrize("hits", [0, 7, 50])
def test_rate_interval_matches_scipy(hits):
    assert uncertainty.rate_interval(hits, 50) == pytest.approx(binomtest(hits, 50).proportion_ci())


def test_cross_validation_judges_each_image_by_the_others():
    # At K = 100 only the loudest image tops all the other folds.
    assert uncertainty.cross_validated_alarms(np.arange(20.0), 100) == 1


def test_operator_norm_matches_the_convolution_s_matrix():
    import torch

    kernel = torch.randn(2, 3, 3, 3, generator=torch.Generator().manual_seed(0))
    basis = torch.nn.functional.pad(torch.eye(108).view(-1, 3, 6, 6), [1] * 4, mode="circular")
    matrix = torch.nn.functional.conv2d(basis, kernel).flatten(1)
    assert operator_norm(kernel.numpy(), 6) == pytest.approx(np.linalg.norm(matrix, 2), rel=1e-5)


def test_a_checkerboard_has_all_its_power_at_the_highest_frequency():
    board = np.indices((3, 64, 64))[1:].sum(0) % 2 * 2.0 - 1
    power = power_spectrum(board)
    assert power[16, 16] == pytest.approx(power.sum())


@pytest.mark.parametrize("shift", [0, 1, 3])
def test_the_roc_auc_interval_covers_and_agrees_with_scipy_s_bootstrap(shift):
    random, truth = np.random.default_rng(0), stats.norm.cdf(shift / 2**0.5)
    samples = [(random.normal(size=150), random.normal(shift, size=80)) for _ in range(300)]
    bounds = np.array([roc_auc_interval(*each) for each in samples])
    assert ((bounds[:, 0] <= truth) & (truth <= bounds[:, 1])).mean() >= 0.92
    theirs = stats.bootstrap(samples[0], roc_auc, n_resamples=500, rng=random).confidence_interval
    assert bounds[0] == pytest.approx(theirs, abs=0.02)


def test_a_perfect_ranking_of_few_images_is_not_certain():
    assert roc_auc_interval(np.arange(10), np.arange(10, 30)) == pytest.approx((0.025**0.1, 1))


def test_the_overall_mean_and_its_interval_match_a_bootstrap():
    evaluation = stored_evaluation("cifar10", "comparison")
    threshold, conditions = evaluation.threshold(), evaluation.header.conditions
    right = (evaluation.energies[1:, :, -1] > threshold) != [[c.attack is None] for c in conditions]

    def mean(rows):
        return np.average(right[:, rows], 1, evaluation.changed[1:, rows]).mean()

    rows = np.arange(right.shape[1])
    theirs = stats.bootstrap(
        [rows], mean, n_resamples=400, method="percentile", rng=0
    ).confidence_interval
    assert mean_right(evaluation, np.array([threshold]))[:, 0] == pytest.approx(
        [mean(rows), *theirs], abs=0.002
    )


def test_latex_keeps_text_as_text():
    text = to_latex(pd.DataFrame({"a_b": [r"C&W \input{x} 5% σ"], "c": [0.5]})).decode()
    assert r"a\_b & c" in text
    assert r"C\&W {\textbackslash}input\{x\} 5\% \ensuremath{\sigma} & 0.500" in text
