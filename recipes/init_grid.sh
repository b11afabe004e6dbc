#!/usr/bin/env bash
set -euo pipefail

usage() {
    cat <<END
Train the same translator from each of the paper's twelve starts.
It ends with a table and a plot.

usage: $(typed init_grid) --preset cpu --langs mn,zh --train FILE... --mono mn=FILE zh=FILE --out DIR [options]

  --preset NAME       paper: the paper's size and settings, for GPUs; cpu: a small run (default: cpu)
  --cells "..."       which to run (default: all). A cell is ENCODER-DECODER, each random, clm or mlm; emb, for aligned
                      vectors alone; tlm; tlm-muse; or pairs, for the pairs alone from a random start
  --seeds "..."       the translators' seeds (default: that of --seed). Language models are trained once
  --dictionary FILE   words and their translations, which are swapped into the input of masked LMs and of denoising
END
}

# shellcheck source=cells.sh
source "$(dirname "${BASH_SOURCE[0]}")/cells.sh"
preset=cpu arch=""
all_cells="pairs $(echo {random,clm,mlm}-{random,clm,mlm}) emb tlm tlm-muse"
cells=$all_cells
read_options "preset cells seeds dictionary" "$@"
check_cells "$all_cells"

case $preset in
paper)
    : "${arch:=transformer_xl}"
    width=1024
    lm_preset=(--tokens-per-sample 256 --batch-size 64 --save-interval-updates 5000 --patience 10)
    mt_preset=(--dropout 0.1 --max-tokens 2000 --save-interval-updates 5000 --patience 10)
    unmt_preset=() pairs_preset=()
    ;;
cpu)
    : "${arch:=transformer_xl_tiny}"
    width=128
    lm_preset=(--cpu-bf16 --tokens-per-sample 48 --with-pair-text --lr 3e-3 --max-update 3000 --patience 3
        --validate-interval 3 --save-interval 3)
    masked_preset=(--mask-prob 0.3)
    mt_preset=(--cpu-bf16 --lr 5e-3 --lr-scheduler xlm_linear --warmup-updates 100 --weight-decay 0.05 --max-tokens 600
        --max-tokens-valid 3000 --validate-interval 9999 --save-interval-updates 0 --no-epoch-checkpoints)
    unmt_preset=(--max-update 1200 --subword-sampling 0.05 --denoising-weight "0:1,300:1,400:0"
        --back-translation-weight "0:0,300:0,400:1")
    pairs_preset=(--max-update 2800 --subword-sampling 0.1 --dropout 0.3)
    ;;
*) die "--preset takes paper or cpu, not '$preset'." ;;
esac

# Train and align word vectors of the model's width, as the stage vectors/.
align() {
    stage "$out/vectors" "$out/data/finished" -- \
        run mnzh align --data "$data" --dim "$width" --seed "$seed" --out "$out/vectors"
}

# prepare_cell CELL
# Train what a cell starts from, and set $encoder, $decoder, $input and $start.
prepare_cell() {
    encoder=none decoder=none input=none start=()
    case $1 in
    emb)
        align
        input=vectors start=(--init-embeddings "$out/vectors")
        ;;
    tlm-muse)
        align
        pretrain tlm-muse tlm vectors --init-embeddings "$out/vectors"
        encoder=$1 decoder=$1
        ;;
    pairs) ;;
    *)
        encoder=${1%-*} decoder=${1#*-}
        encoder=${encoder/random/none} decoder=${decoder/random/none}
        pretrain_starts
        ;;
    esac
}

prepare_scored_data vectors clm mlm tlm tlm-muse
if has_pairs "$data" train "${languages[@]}"; then
    unmt_preset+=(--parallel-weight 1)
elif [[ $preset == cpu ]]; then
    unmt_preset+=(--denoising-weight "0:1,1200:0.3") # with no pairs, it is all that holds the model to real text
fi
for cell in $cells; do
    if [[ $cell =~ ^(tlm|pairs) ]] && ! has_pairs "$data" train "${languages[@]}"; then
        echo "$cell needs training pairs: skipped" >&2
        continue
    fi
    prepare_cell "$cell"
    if [[ $cell == pairs ]]; then
        task=xlm_translation start+=(${pairs_preset[@]+"${pairs_preset[@]}"})
    else
        task=xlm_unmt start+=(${unmt_preset[@]+"${unmt_preset[@]}"})
    fi
    for own_seed in $seeds; do
        # Two language models have two token tables, so to be tied alike, no cell shares one.
        seed=$own_seed run_cell "$cell" "$task" "$input" --share-embeddings no "${mt_preset[@]}" ${start[@]+"${start[@]}"}
    done
done
write_cells_table "$all_cells" "pairs random-random"
