#!/usr/bin/env bash
set -euo pipefail

usage() {
    cat <<END
Train the general model, which reads through LaBSE.
To ship it, copy OUT/model to fairseq_xlm_mnzh/inference/general in the source.

usage: $(typed general) CORPORA OUT [UPDATES]

CORPORA holds the files that $RECIPES/general-credits.md names, with where they are from.
UPDATES is the length of training (default: $updates).
END
}

# shellcheck source=general_stages.sh
source "$(dirname "${BASH_SOURCE[0]}")/general_stages.sh"
updates=4000

if [[ ${1-} == -h || ${1-} == --help ]]; then
    usage
    exit
fi
(($# == 2 || $# == 3)) || die "Give the folder of the corpora, and then the folder to write. See --help."
corpora=$1 out=$2 updates=${3:-$updates}
[[ $updates =~ ^[1-9][0-9]+$ ]] || die "UPDATES is a number from 10 up, not '$updates'."

langs=mn,zh languages=(mn zh) encoder=none decoder=none int8=yes data=$out/data/bin chosen=$out/corpora
claim corpora states first back second back-chinese mt tuned model
choose_corpora "$corpora"

chinese=("$chosen"/chinese/*.txt)
data_options=(--train "$written"/*.tsv "$chosen"/*/*.tsv
    --valid "$corpora/news/flores-dev.tsv" "$written/held-out/valid.tsv"
    --test "$corpora/news/ntrex.tsv" "$written/held-out/test.tsv"
    --mono "${chinese[@]/#/zh=}" "mn=$corpora/mongolian/commonvoice.txt" "mn=$corpora/mongolian/everyday.txt"
    --segmenter zh=jieba --vocab-size 30000 --alpha 1 --slot-share 0.08)
prepare_data
stored=(--encoder "$labse" --width 384)
store_states "${stored[@]}"

training=(--aligned-states "$out/states/store" "${general_options[@]}"
    --save-interval-updates 500 --validate-interval 1000000 --save-interval 1000000 --no-epoch-checkpoints)

going_on=(--warmup-updates 20 --corpus-weights "$corpus_weights,conversation.tsv=4,errands.tsv=4,home-and-work.tsv=4")
each=$((updates * 3 / 8))

# The rate falls in one straight line through two stages. Mongolian text is scarce, so it is all back-translated.
train_stage first xlm_unmt states "${training[@]}" --max-update $each --warmup-updates 50 --lr 3e-3 --final-lr-share 0.5
store_back_translations first mn "" "${stored[@]}"
train_stage second xlm_unmt back "${training[@]}" "${going_on[@]}" --max-update $each --lr 1.5e-3 \
    --finetune-from-model "$out/first/checkpoint_last.pt" --back-translations "$out/back" --seed $((seed + 1))

# The model now writes Mongolian well enough to make sources for Chinese text, which helps everyday sentences most.
back="back-chinese"
store_back_translations second zh "--share 0.5" "${stored[@]}"
train_stage mt xlm_unmt "$back" "${training[@]}" "${going_on[@]}" --max-update $((updates - 2 * each)) --lr 1e-3 \
    --finetune-from-model "$out/second/checkpoint_last.pt" --back-translations "$out/$back" --seed $((seed + 2))
[[ -f $out/mt/model.pt ]] || keep_best
cheap_stage "$out/tuned" "$out/mt/model.pt" tune
export_model "A Cyrillic model for ordinary sentences. It gives the gist of news, with mistakes." \
    "$RECIPES/general-credits.md"
