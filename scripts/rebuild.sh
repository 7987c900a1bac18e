#!/usr/bin/env bash
# Rebuilds what is stored: scripts/rebuild.sh classifiers|detectors|evaluations|studies [NAME...]
# It needs `les` on the path and the data sets in $LES_DATA_DIR, with 400 photos in photos/
# and, for general, the wild/ folders named below.
set -euo pipefail
cd "$(dirname "$0")/.."
part=$1
shift

classifier() { # data, architecture, epochs
  les train-classifier --data "$1" --arch "$2" --epochs "$3" --force \
    --out "checkpoints/classifiers/$1-${2#pretrained-}.safetensors"
}

data_of() {
  case $1 in
    photo)
      mkdir -p "$scratch/photos"
      cp "$LES_DATA_DIR"/photos/* assets/photos/*.jpg "$scratch/photos"
      echo "$scratch/photos" ;;
    general)
      mkdir -p "$scratch/pictures/photos"
      cp "$LES_DATA_DIR"/photos/* assets/photos/*.jpg "$scratch/pictures/photos"
      cp -r "$LES_DATA_DIR"/wild/clean-{gb82,kodak,mcmaster,noisy,screens} "$scratch/pictures"
      echo "$scratch/pictures" ;;
    cifar10-*) echo cifar10 ;;
    *) echo "$1" ;;
  esac
}

recipe_of() {
  case $1 in
    photo | general) echo "$1" ;;
    cifar10-*) echo "${1#cifar10-}" ;;
    *) echo fast ;;
  esac
}

evaluation() { # detector, suite, images, options...
  les evaluate --detector "$1" --data "$(data_of "$1")" --images "$3" "${@:4}" --force \
    --out "assets/evaluations/$1.$2.safetensors"
}

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
detectors=${*:-cifar10 cifar100 tiny-imagenet cifar10-sensitive cifar10-hardened cifar10-balanced cifar10-paper photo general}

case $part in
  classifiers)
    classifier cifar10 resnet 14
    classifier cifar10 mobilenet 16
    classifier cifar10 vgg 14
    classifier cifar100 resnet 18
    classifier cifar100 mobilenet 20
    classifier cifar100 vgg 22
    classifier tiny-imagenet mobilenet 10
    classifier tiny-imagenet vgg 12
    classifier tiny-imagenet pretrained-resnet18 20 ;;
  detectors)
    for name in $detectors; do
      les train --data "$(data_of "$name")" --recipe "$(recipe_of "$name")" --force \
        --out "checkpoints/detectors/$name.safetensors"
    done ;;
  evaluations)
    for name in $detectors; do
      case $name in
        cifar10) images=(2000 1000) ;;
        tiny-imagenet) images=(1000 200) ;;
        photo | general) images=(100 100) ;;
        *) images=(1000 1000) ;;
      esac
      evaluation "$name" standard "${images[0]}"
      evaluation "$name" stress "${images[1]}" --stress
    done ;;
  studies)
    for name in ${*:-layers lipschitz width percentile lambda attacks models cost data transfer}; do
      les study run "$name" --budget full --out assets/studies
    done ;;
  *)
    echo "Unknown part: $part" >&2
    exit 2 ;;
esac
