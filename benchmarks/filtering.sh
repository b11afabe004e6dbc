#!/usr/bin/env bash
# Train the same small translator on a corpus, on a copy with a fifth of its rows mismatched, and on that copy filtered.
# usage: benchmarks/filtering.sh TRAIN VALID TEST OUT
set -euo pipefail
benchmarks=$(dirname "${BASH_SOURCE[0]}")
# shellcheck source=../recipes/lib.sh
source "$benchmarks/../recipes/lib.sh"

(($# == 4)) || die "usage: benchmarks/filtering.sh TRAIN VALID TEST OUT"
train=$1 valid=$2 test=$3 results=$4
training="--optimizer xlm_muon --lr 5e-3 --lr-scheduler xlm_linear --weight-decay 0.05 --validate-interval 4 --save-interval 4"
training+=" --max-tokens 600 --dropout 0.1 --max-update 1500"

# measure ROW OPTION...
measure() {
    run mnzh recipe pretrain_translate --langs mn,zh --from mn --to zh --valid "$valid" --test "$test" --encoder none \
        --decoder none --arch transformer_xl_tiny --mt-args "$training" --out "$results/$1" "${@:2}"
}

mkdir -p "$results"
PYTHONPATH=$benchmarks "$PYTHON" "$benchmarks/pairing.py" "$train" mismatched >"$results/mismatched.tsv"
measure mismatched --train "$results/mismatched.tsv"
measure filtered --train "$results/mismatched.tsv" --scorer labse
measure untouched --train "$train"
