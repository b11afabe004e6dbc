#!/usr/bin/env bash
# Train one mn-zh translator for each choice of segmenters, alike in all else, and print their validation scores.
# usage: benchmarks/segmenters.sh TRAIN VALID OUT "FAIRSEQ-TRAIN OPTIONS" "zh=none" "zh=jieba mn=kytea:MODEL"...
set -euo pipefail
# shellcheck source=../recipes/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/../recipes/lib.sh"

(($# > 4)) || die "usage: benchmarks/segmenters.sh TRAIN VALID OUT OPTIONS CHOICE..."
training=$1 validation=$2 out=$3 options=() segmenters=()
to_array options "$4"
shift 4

for choice in "$@"; do
    folder=$out/${choice//[^[:alnum:]]/-}
    to_array segmenters "$choice"
    # The validation set stands in for the test set too, so that no pair is held out.
    stage "$folder/data" --train "$training" "$validation" -- run mnzh prepare --langs mn,zh \
        --train "$training" --valid "$validation" --test "$validation" --segmenter "${segmenters[@]}" --out "$folder/data"
    stage "$folder/mt" -- fairseq-train "$folder/data/bin" "${PLUGIN[@]}" --save-dir "$folder/mt" \
        --task xlm_translation -s mn -t zh --no-eval-bleu "${options[@]}"
    run mnzh average "$folder/mt" --last 5 --out "$folder/model.pt"
    quietly fairseq-generate "$folder/data/bin" "${PLUGIN[@]}" --task xlm_translation \
        --path "$folder/model.pt" --gen-subset valid --beam 5 | tail -n 1 | sed -E 's/\|[^ ]+ =//g' >"$folder/scores.txt"
done
for choice in "$@"; do
    printf '%s\t%s\n' "$choice" "$(<"$out/${choice//[^[:alnum:]]/-}/scores.txt")"
done
