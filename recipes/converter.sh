#!/usr/bin/env bash
set -euo pipefail

usage() {
    cat <<END
Train the two character models that convert between Cyrillic and traditional script.
To ship them, copy each OUT/DIRECTION/model to fairseq_xlm_mnzh/conversion/DIRECTION in the source.

usage: $(typed converter) CORPORA OUT [UPDATES [DIRECTION...]]

CORPORA holds these files. $RECIPES/converter-credits.md says where they are from.
  Cyrillic, a tab and traditional script:  lexicon/{cyrillic-traditional,spellings}.tsv
  Cyrillic text, before any tab:           mongolian/{commonvoice,everyday}.txt  massive/train.tsv
                                           prose/freebsd.tsv  software/{android,sakai}.tsv
UPDATES is for each model (default: $updates). DIRECTION is into-cyrillic or into-traditional (default: both).
END
}

# shellcheck source=stages.sh
source "$(dirname "${BASH_SOURCE[0]}")/stages.sh"
updates=6000 all_directions="into-cyrillic into-traditional"

if [[ ${1-} == -h || ${1-} == --help ]]; then
    usage
    exit
fi
(($# >= 2)) || die "Give the folder of the corpora, and then the folder to write. See --help."
corpora=$1 root=$2 updates=${3:-$updates} chosen=${*:4}
[[ $updates =~ ^[1-9][0-9]*$ ]] || die "UPDATES is a number from 1 up, not '$updates'."
check_choices DIRECTION "$chosen" "$all_directions"

words=("$corpora"/lexicon/{cyrillic-traditional,spellings}.tsv)
text=("$corpora"/{mongolian/{commonvoice,everyday}.txt,massive/train.tsv,prose/freebsd.tsv,software/{android,sakai}.tsv})
own_folder "$root" pairs
export MNZH_OWNED_FOLDER=$root
inputs=$(checksums --train "${words[@]}" "${text[@]}")
stage "$root/pairs" "$inputs" run "$PYTHON" -m fairseq_xlm_mnzh.training.converter.pairs \
    --words "${words[@]}" --text "${text[@]}" --out "$root/pairs"

# To the toolkit, each word is a sentence of characters, in languages that it has no rules for.
langs=from,to from=from to=to encoder=none decoder=none arch=transformer_xl_tiny int8=yes
for direction in ${chosen:-$all_directions}; do
    out=$root/$direction data=$root/$direction/data/bin
    valid="from,to=$root/pairs/$direction.valid.tsv"
    data_options=(--train "from,to=$root/pairs/$direction.train.tsv" --valid "$valid" --test "$valid"
        --slot-share 0 --keep duplicate untranslated proportion)
    workflow check "$out" data mt exported model
    prepare_data
    train_stage mt xlm_translation none --encoder-layers 3 --dropout 0 --label-smoothing 0.02 --max-tokens 1200 \
        --optimizer xlm_muon --lr 6e-3 --lr-scheduler xlm_linear --warmup-updates $((updates / 40)) --weight-decay 0.05 \
        --max-update "$updates" --save-interval-updates 500 --keep-interval-updates 1 --no-epoch-checkpoints
    cheap_stage "$out/exported" "$out/mt/checkpoint_last.pt" run mnzh export "$out/mt/checkpoint_last.pt" \
        --data "$data" --int8 --no-scores --notes "$RECIPES/converter-credits.md" --out "$out/model" \
        --summary "One half of mnzh convert: it spells a single word ${direction/-/ } script. It is no translator."
done
