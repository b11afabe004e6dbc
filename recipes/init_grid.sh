#!/usr/bin/env bash
set -euo pipefail

usage() {
    cat <<'END'
The paper's experiment: train the same translator from each of twelve starts, and write a table and a plot.

usage: recipes/init_grid.sh --preset cpu --langs mn,zh --train FILE... --mono mn=FILE zh=FILE --out DIR [options]

  --preset NAME       paper: the paper's size and settings, for GPUs; cpu: a small run (default: cpu)
  --cells "..."       which to run (default: all). A cell is ENCODER-DECODER, each random, clm or mlm; emb, for aligned
                      vectors alone; tlm; tlm-muse; or pairs, for the pairs alone from a random start
  --seeds "..."       the translators' seeds (default: that of --seed). Language models are trained once
END
}

# shellcheck source=stages.sh
source "$(dirname "${BASH_SOURCE[0]}")/stages.sh"
preset=cpu seeds="" arch=""
cells="$(echo {random,clm,mlm}-{random,clm,mlm}) emb tlm tlm-muse pairs"
all_cells=" $cells "
read_options "preset cells seeds" "$@"
[[ ${#languages[@]} == 2 ]] || die "The grid takes two languages, not $langs."
[[ ${seeds:=$seed} =~ ^[0-9\ ]+$ ]] || die "--seeds takes numbers with spaces between, not '$seeds'."
for cell in $cells; do
    [[ $all_cells == *" $cell "* ]] || die "There is no cell '$cell'. Choose from:$all_cells"
done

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
    lm_preset=()
    mt_preset=()
    unmt_preset=() pairs_preset=()
    ;;
*) die "--preset takes paper or cpu, not '$preset'." ;;
esac

align() {
    stage "$out/vectors" "$(made_from data)" \
        run mnzh align --data "$data" --dim "$width" --seed "$seed" --out "$out/vectors"
}

# Train what a cell starts from, and set $encoder, $decoder, $input and $start.
prepare_cell() {
    encoder=none decoder=none input=none start=()
    case $1 in
    emb) align && input=vectors start=(--init-embeddings "$out/vectors") ;;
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

# Perplexity on the test pairs.
test_perplexity() {
    quietly fairseq-validate "$data" "${PLUGIN[@]}" --task xlm_translation --path "$1/model.pt" --valid-subset test \
        --log-format json | sed -n 's/.* | test | //p' >"$1/test/figures.json"
}

prepare_data
has_pairs "$data" test "${languages[@]}" || die "The grid is scored on test pairs. Give --test FILE."
if has_pairs "$data" train "${languages[@]}"; then
    unmt_preset+=(--parallel-weight 1)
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
        name=cells/$cell/seed$own_seed
        # Two language models have two token tables, so to be tied alike, no cell shares one.
        seed=$own_seed train_translator "$name" "$task" "$input" --share-embeddings no "${mt_preset[@]}" \
            ${start[@]+"${start[@]}"}
        test_translator "$name" "$out/$name/test"
        stage "$out/$name/test" "$(made_from "$name")" test_perplexity "$out/$name"
    done
done
run "$(dirname "$(command -v mnzh)")/python" "$REPOSITORY/recipes/grid_table.py" "$out" "${languages[@]}"
