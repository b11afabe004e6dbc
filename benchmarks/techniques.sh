#!/usr/bin/env bash
# Train one mn-zh translator with each technique for the same time, and print their validation BLEU.
# usage: benchmarks/techniques.sh TRAIN VALID "OTHER PAIRS..." OUT MINUTES ROW...
# A ROW is "base", or techniques joined by +, such as sampling+r-drop.
set -euo pipefail
# shellcheck source=../recipes/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/../recipes/lib.sh"

(($# > 5)) || die "usage: benchmarks/techniques.sh TRAIN VALID \"OTHER PAIRS...\" OUT MINUTES ROW..."
training=$1 validation=$2 out=$4 minutes=$5 others=()
to_array others "$3"
shift 5

# Add to $preparing, $model and $options, and set $before and $after: what else takes a share of the time.
choose() {
    case $1 in
    base) ;;
    inverse-sqrt) options+=(--lr-scheduler inverse_sqrt --lr 3e-3 --warmup-updates 300) ;;
    dropout-*) options+=(--dropout "${1#dropout-}") ;;
    sampling) options+=(--subword-sampling 0.05) ;;
    sampling-*) options+=(--subword-sampling "${1#sampling-}") ;;
    absolute) model+=(--positions absolute) ;;
    muon) model+=(--optimizer xlm_muon) ;;
    r-drop) options+=(--r-drop 2) ;;
    both-directions) direction=() ;;
    vocabulary-*) preparing+=(--vocab-size "${1#vocabulary-}") ;;
    middle) model+=(--arch transformer_xl_small --{en,de}coder-embed-dim=192 --{en,de}coder-ffn-embed-dim=512 --lr 3e-3) ;;
    small) model+=(--arch transformer_xl_small --lr 2e-3) ;;
    other-pairs) preparing+=(--train "${others[@]}") ;;
    weights) options+=(--corpus-weights valid:0.5) ;;
    fine-tuning) after=0.4 ;;
    tlm) before=0.2 ;;
    xlm-r)
        preparing+=(--vocabulary hf:FacebookAI/xlm-roberta-base)
        options+=(--init-encoder hf:FacebookAI/xlm-roberta-base --encoder-layers 8 --frozen-layers 8)
        ;;
    *) die "There is no technique '$1'." ;;
    esac
}

# train_for SHARE NAME OPTION...
train_for() {
    local hours
    hours=$(LC_ALL=C awk "BEGIN { print $minutes / 60 * ($1) }")
    stage "$folder/$2" -- fairseq-train "$folder/data/bin" "${PLUGIN[@]}" --save-dir "$folder/$2" \
        --cpu-bf16 --max-tokens 600 --weight-decay 0.05 \
        --lr-scheduler xlm_linear --warmup-updates 200 --stop-time-hours "$hours" --disable-validation \
        --no-epoch-checkpoints --save-interval 9999 --save-interval-updates 150 "${model[@]}" "${@:3}"
}

# The BLEU of a checkpoint at a length penalty of 1, and at the best one.
scores() {
    mnzh tune "$1" --data "$folder/data/bin" 2>&1 | grep '^mn-zh' | grep -o '[0-9.]* at [0-9.]*' |
        awk '$3 == 1 { plain = $1 } $1 > best { best = $1 } END { printf "%.1f | %.1f", plain, best }'
}

measure() {
    # The validation set stands in for the test set too, so that no pair is held out.
    stage "$folder/data" --train "$training" "$validation" -- run mnzh prepare --langs mn,zh \
        "${preparing[@]}" --valid "$validation" --test "$validation" --out "$folder/data"
    if [[ $before != 0 ]]; then
        train_for "$before" tlm --task xlm_tlm --mask-prob 0.3 --tokens-per-sample 64
        options+=(--init-{en,de}coder="$folder/tlm/checkpoint_last.pt")
    fi
    options=(--task xlm_translation ${direction[@]+"${direction[@]}"} "${options[@]}")
    if [[ $after != 0 ]]; then
        train_for "1 - $before - $after" general "${options[@]}" --final-lr-share "$after"
        options+=(--finetune-from-model "$folder/general/checkpoint_last.pt" --corpus-weights valid:0.9 --lr 2e-3)
    fi
    train_for "$after ? $after : 1 - $before" mt "${options[@]}"
    run mnzh average "$folder/mt" --last 5 --out "$folder/average.pt"
    echo "$(scores "$folder/mt/checkpoint_last.pt") | $(scores "$folder/average.pt")" >"$folder/scores.txt"
}

rows=()
for row in "$@"; do
    folder=$out/$minutes/$row before=0 after=0
    preparing=(--train "$training") model=(--arch transformer_xl_tiny --lr 5e-3) options=(--dropout 0.1) direction=(-s mn -t zh)
    for technique in ${row//+/ }; do choose "$technique"; done
    stage "$folder" -- measure
    rows+=("$row | $(<"$folder/scores.txt")")
done
step table "$out/$minutes/results.md" "Row | Last | Last, tuned | Averaged | Averaged, tuned" "${rows[@]}"
