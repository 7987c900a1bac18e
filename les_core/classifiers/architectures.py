"""The paper's three families for small images, at full size and narrowed for a laptop."""

from collections.abc import Callable, Sequence
from functools import partial

from torch import nn
from torchvision.models.mobilenetv2 import InvertedResidual
from torchvision.models.resnet import BasicBlock


def _conv(inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> list[nn.Module]:
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=False)
    return [convolution, nn.BatchNorm2d(outputs)]


def _head(width: int, classes: int) -> list[nn.Module]:
    return [nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(width, classes)]


def vgg(classes: int, groups: Sequence[tuple[int, int]]) -> nn.Sequential:
    """Each group is (width, convolutions) and ends in a pooling."""
    layers: list[nn.Module] = []
    width = 3
    for outputs, count in groups:
        for _ in range(count):
            layers += [*_conv(width, outputs), nn.ReLU(inplace=True)]
            width = outputs
        layers.append(nn.MaxPool2d(2))
    return nn.Sequential(*layers, *_head(width, classes))


def resnet(classes: int, stem: int, blocks: Sequence[tuple[int, int]]) -> nn.Sequential:
    """Each block is (width, stride)."""
    layers = [*_conv(3, stem), nn.ReLU(inplace=True)]
    width = stem
    for outputs, stride in blocks:
        reshapes = stride > 1 or outputs != width
        shortcut = nn.Sequential(*_conv(width, outputs, 1, stride)) if reshapes else None
        layers.append(BasicBlock(width, outputs, stride, shortcut))
        width = outputs
    return nn.Sequential(*layers, *_head(width, classes))


def mobilenet(
    classes: int, stem: int, groups: Sequence[tuple[int, int, int, int]], last: int
) -> nn.Sequential:
    """Each group is (expansion, width, blocks, stride of its first block)."""
    layers = [*_conv(3, stem), nn.ReLU6(inplace=True)]
    width = stem
    for expansion, outputs, count, stride in groups:
        for block in range(count):
            layers.append(InvertedResidual(width, outputs, 1 if block else stride, expansion))
            width = outputs
    layers += [*_conv(width, last, 1), nn.ReLU6(inplace=True)]
    return nn.Sequential(*layers, *_head(last, classes))


ARCHITECTURES: dict[str, Callable[[int], nn.Sequential]] = {
    "resnet": partial(resnet, stem=16, blocks=[(32, 2), (64, 2), (96, 2)]),
    "mobilenet": partial(
        mobilenet,
        stem=16,
        groups=[(1, 24, 1, 2), (3, 24, 1, 1), (4, 48, 2, 2), (4, 80, 2, 2)],
        last=256,
    ),
    "vgg": partial(vgg, groups=[(16, 1), (32, 2), (64, 2), (96, 2)]),
    "resnet18": partial(
        resnet,
        stem=64,
        blocks=[(64, 1), (64, 1), (128, 2), (128, 1), (256, 2), (256, 1), (512, 2), (512, 1)],
    ),
    "mobilenetv2": partial(
        mobilenet,
        stem=32,
        groups=[
            (1, 16, 1, 1),
            (6, 24, 2, 1),
            (6, 32, 3, 2),
            (6, 64, 4, 2),
            (6, 96, 3, 1),
            (6, 160, 3, 2),
            (6, 320, 1, 1),
        ],
        last=1280,
    ),
    "vgg16": partial(vgg, groups=[(64, 2), (128, 2), (256, 3), (512, 3), (512, 3)]),
    "vgg19": partial(vgg, groups=[(64, 2), (128, 2), (256, 4), (512, 4), (512, 4)]),
}
