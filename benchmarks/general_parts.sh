#!/usr/bin/env bash
# Train a translator with each part of the general model's method for the same time, and score it on validation sets.
# usage: benchmarks/general_parts.sh CORPORA RUN OUT MINUTES ROW...
# RUN is the folder of recipes/general.sh, whose prepared text and stored states all rows share.
set -euo pipefail
# shellcheck source=../recipes/general_stages.sh
source "$(dirname "${BASH_SOURCE[0]}")/../recipes/general_stages.sh"

(($# > 4)) || die "usage: benchmarks/general_parts.sh CORPORA RUN OUT MINUTES ROW..."
flores=$1/news/flores-dev.tsv everyday=$written/held-out/valid.tsv
data=$2/data/bin store=$2/states/store results=$3 minutes=$4
shift 4

own=(--task xlm_translation --corpus-weights "$corpus_weights")
aligned=(--task xlm_unmt --aligned-states "$store" "${general_options[@]}" --dropout 0)

# train_for SECONDS NAME OPTION...
train_for() {
    stage "$out/$2" "" train "$data" "$out/$2" --arch transformer_xl_small --cpu-bf16 --max-tokens 1500 --dropout 0 \
        --optimizer xlm_muon --weight-decay 0.05 --lr-scheduler xlm_linear --lr 3e-3 --warmup-updates 20 "${@:3}" \
        --stop-time-hours "$(LC_ALL=C awk "BEGIN { print $1 / 3600 }")" --disable-validation --no-epoch-checkpoints
}

# The time that back-translating takes is taken from the second stage.
with_back_translation() {
    train_for $((seconds / 2)) first "${aligned[@]}" --final-lr-share 0.5
    local start=$SECONDS
    run "$PYTHON" -m fairseq_xlm_mnzh.training.back_translating "$data" --model "$out/first/checkpoint_last.pt" \
        --states "$store" --from mn --to zh --share 0.5 --out "$out/back/zh-mn/translation.txt"
    binarise_back_translations zh mn "$out/back/zh-mn"
    run mnzh states "$data" --model "$out/first/checkpoint_last.pt" --back-translations "$out/back" --out "$store"
    train_for $((seconds / 2 - (SECONDS - start))) mt "${aligned[@]}" --lr 1.5e-3 --seed 2 \
        --finetune-from-model "$out/first/checkpoint_last.pt" --back-translations "$out/back"
}

# score FILE SOURCE TARGET METRIC
score() {
    local columns=(1 2) name=$out/$2-$3.$(($(wc -l <"$1")))
    if [[ $2 == zh ]]; then columns=(2 1); fi
    cut -f "${columns[1]}" "$1" >"$name.reference"
    cut -f "${columns[0]}" "$1" | mnzh translate --model "$out/mt/checkpoint_last.pt" --data "$data" \
        --from "$2" --to "$3" --no-confidence >"$name.translation"
    mnzh score --lang "$3" --ref "$name.reference" --hyp "$name.translation" --intervals | tee "$name.score" |
        awk -v metric="$4" '$1 == metric { printf "%.1f ± %.1f", $3, $5 }'
}

measure() {
    local seconds=$((60 * minutes)) cells=()
    case $1 in
    no-pretraining) train_for "$seconds" mt "${own[@]}" ;;
    mlm+tlm)
        train_for $((seconds / 3)) tlm --task xlm_tlm --mask-prob 0.3 --tokens-per-sample 64
        train_for $((2 * seconds / 3)) mt "${own[@]}" --init-{en,de}coder="$out/tlm/checkpoint_last.pt"
        ;;
    encoder) train_for "$seconds" mt "${aligned[@]}" --denoising-weight 0 ;;
    monolingual) train_for "$seconds" mt "${aligned[@]}" --reorder 0 --context-noise 0 --word-swap 0 ;;
    reordering) train_for "$seconds" mt "${aligned[@]}" --context-noise 0 --word-swap 0 ;;
    meaning-noise) train_for "$seconds" mt "${aligned[@]}" ;;
    back-translation) with_back_translation ;;
    *) die "There is no row '$1'." ;;
    esac
    cells=("$(score "$flores" mn zh BLEU)" "$(score "$everyday" mn zh BLEU)" "$(score "$flores" zh mn chrF2)")
    echo "$1 | ${cells[0]} | ${cells[1]} | ${cells[2]}" >"$out/row.txt"
}

rows=()
for row in "$@"; do
    out=$results/$row
    stage "$out" "" measure "$row"
    rows+=("$(<"$out/row.txt")")
done
write_table "$results/results.md" "Row | FLORES mn-zh BLEU | Everyday mn-zh BLEU | FLORES zh-mn chrF" "${rows[@]}"
