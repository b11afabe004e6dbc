#!/usr/bin/env bash
set -euo pipefail

usage() {
    cat <<END
Train the best translator that your files and your time allow.
It ends with test scores, and a model folder in DIR/model.

usage: $(typed best) --langs mn,zh --train FILE... --minutes 120 --out DIR [options]

  --minutes N         the time for everything. The size and the schedule are chosen to fit it (default: 120)
  --from L, --to L    train only this direction (default: all)
  --start-from MODEL  adapt a model to your pairs: a model folder, a run, shipped or general. With it, --help says more
  --aligned-encoder E read through a frozen public encoder, which needs far fewer pairs. With it, --help says more
  --int8 yes          store the model in a quarter of the space
  --summary TEXT      what the model is for, for its card
  --notes FILE        Markdown to end the card with, such as credits

It sets --arch itself. --lm-args and --mt-args override its choices.
END
}

# shellcheck source=stages.sh
source "$(dirname "${BASH_SOURCE[0]}")/stages.sh"

for word in "$@"; do
    if [[ $word == --start-from || $word == --start-from=* ]]; then
        exec "$BASH" "$RECIPES/adapt.sh" "$@"
    elif [[ $word == --aligned-encoder || $word == --aligned-encoder=* ]]; then
        exec "$BASH" "$RECIPES/aligned.sh" "$@"
    fi
done

arch="" encoder=none decoder=none
read_options "minutes from to int8 summary notes" "$@"
check_timed_options
[[ -z $arch ]] || die "This recipe chooses the size. For one of your own, use $(typed pretrain_translate)."
arch=transformer_xl_small # each stage's options replace it

# Let the corpus choose between characters and words for Chinese. A later --segmenter of the user's overrides this.
if [[ " ${data_options[*]} " != *" --vocabulary "* ]]; then
    for language in "${languages[@]}"; do
        if [[ $language == zh || $language == zh_* ]]; then
            data_options=(--segmenter "$language=auto" "${data_options[@]}")
        fi
    done
fi

claim plan tlm general mt tuned test model
prepare_data
inputs=$(made_from data)
stage "$out/plan" "$minutes minutes $inputs" \
    make_plan ${from:+--from "$from"} ${to:+--to "$to"} ${devices:+--devices "$devices"}
printf 'The plan: '
cat "$out/plan/summary.txt"

# Each stage starts from the one before it.
start=() input=plan
if is_planned tlm; then
    pretrain tlm tlm plan "${planned[@]}"
    encoder=tlm start=(--share-embeddings yes)
fi
if is_planned general; then
    train_stage general xlm_translation plan "${planned[@]}" ${start[@]+"${start[@]}"}
    encoder=none input=general start+=(--finetune-from-model "$out/general/checkpoint_last.pt")
fi
is_planned mt || die "$out/plan is damaged. Delete it."
train_translator mt xlm_translation "$input" "${planned[@]}" ${start[@]+"${start[@]}"}

cheap_stage "$out/tuned" "$out/mt/model.pt" tune
test_translator mt "$out/test" supervised
export_model "$summary" "$notes"

show_all_results
printf '\nTranslate with:\n  %s\n' "$(quoted mnzh translate --model "$out/model")"
