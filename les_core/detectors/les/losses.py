"""What a stage minimises: one value an image, from its energy and its kind."""

import math

import torch
from torch import Tensor
from torch.nn import functional

# The log-odds that the logistic loss gives an energy lying on either target.
ODDS_AT_TARGET = 4.0


def squared(energies: Tensor, attacked: Tensor, natural_target: float, target: float) -> Tensor:
    """The paper's loss."""
    return (energies - torch.where(attacked, target, natural_target)) ** 2


def log_squared(energies: Tensor, attacked: Tensor, natural_target: float, target: float) -> Tensor:
    return squared(_log(energies), attacked, math.log(natural_target), math.log(target))


def logistic(energies: Tensor, attacked: Tensor, natural_target: float, target: float) -> Tensor:
    """Spends no effort on an image that is already beyond its target."""
    low, high = math.log(natural_target), math.log(target)
    odds = ODDS_AT_TARGET * (2 * _log(energies) - low - high) / (high - low)
    return functional.softplus(torch.where(attacked, -odds, odds))


def _log(energies: Tensor) -> Tensor:
    return (energies + 1e-6).log()


LOSSES = {"squared": squared, "log-squared": log_squared, "logistic": logistic}
