#!/usr/bin/env bash
# The paper's full size: two LMs of 2,048 units on a billion words, on every GPU that `accelerate config` names, and a
# tagger on them. It has been run for a few steps on a CPU, and never in full. Run it again to resume.
#
#   recipes/full_size.sh NEWS_FOLDER DEV_TEXT CONLL_TRAIN CONLL_DEV OUTPUT [flags for both trainings]
set -euo pipefail
news=$1 dev_text=$2 train=$3 dev=$4 output=$5
shift 5

[ -f "$output/lm/config.json" ] || accelerate launch -m charword train lm \
  --train "$news" --dev "$dev_text" --output "$output/lm" --language en \
  --hidden-size 2048 --embedding-size 100 --sequence-length 250 --per-device-train-batch-size 100 \
  --learning-rate 2e-3 --num-train-epochs 2 "$@"
charword train tagger --lm "$output/lm" --train "$train" --dev "$dev" --output "$output/tagger" --language en "$@"
