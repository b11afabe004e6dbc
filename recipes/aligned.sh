#!/usr/bin/env bash
set -euo pipefail

usage() {
    cat <<END
Train a translator that reads through a frozen public encoder, in which both languages already share a space.
It learns to write from monolingual text, so it needs few pairs. It ends with test scores, and a model folder in DIR/model.

usage: $(typed best) --aligned-encoder hf:NAME --langs mn,zh --train FILE... --mono LANG=FILE... --out DIR [options]

  --aligned-encoder E hf:NAME or a folder, with BERT's or XLM-R's architecture. The best is hf:sentence-transformers/LaBSE
  --minutes N         the time for everything. The size, the text and the schedule are chosen to fit it (default: 120)
  --from L, --to L    train only this direction (default: all)
  --int8 yes          store the model in a quarter of the space
  --summary TEXT      what the model is for, for its card
  --notes FILE        Markdown to end the card with, such as credits

Nothing is pretrained, and it sets the size itself. So --arch, --vocabulary and the options for language models are refused.
--mt-args overrides its choices.
END
}

# shellcheck source=aligned_stages.sh
source "$(dirname "${BASH_SOURCE[0]}")/aligned_stages.sh"

for word in "$@"; do
    case ${word%%=*} in
    --arch) die "This recipe chooses the size. Leave out --arch, and give any layers of your own in --mt-args." ;;
    --vocabulary) die "An aligned encoder's translator learns its own subwords. Leave out --vocabulary." ;;
    --start-from) die "The model of --start-from brings its own encoder. Leave out --aligned-encoder." ;;
    --lm-updates | --lm-args | --tlm-args) die "This recipe trains no language model. Leave out ${word%%=*}." ;;
    esac
done
aligned_encoder="" planner=aligned encoder=none decoder=none
read_options "aligned-encoder minutes from to int8 summary notes" "$@"
[[ -n $aligned_encoder ]] || die "Give --aligned-encoder hf:NAME, or a folder. See --help."
check_timed_options

# The decoder is to write whole words, since the encoder's states stand for those. A later --segmenter overrides this.
for language in "${languages[@]}"; do
    if [[ $language == zh || $language == zh_* ]]; then
        data_options=(--segmenter "$language=jieba" "${data_options[@]}")
    fi
done

claim plan states first back mt tuned test model
prepare_data
inputs=$(made_from data)
stage "$out/plan" "$minutes minutes $inputs" make_plan --encoder "$aligned_encoder" \
    ${from:+--from "$from"} ${to:+--to "$to"} ${devices:+--devices "$devices"}
printf 'The plan: '
cat "$out/plan/summary.txt"

is_planned states || die "$out/plan is damaged. Delete it."
stored=(--encoder "$aligned_encoder" "${planned[@]}")
store_states "${stored[@]}"

start=(--aligned-states "$out/states/store") input=states
if is_planned first; then
    train_stage first xlm_unmt states "${start[@]}" "${planned[@]}"
    is_planned back || die "$out/plan is damaged. Delete it."
    store_back_translations first "${languages[*]}" "${planned[*]}" "${stored[@]}"
    # With the same seed, the second stage would read the very batches of the first.
    input=back start+=(--finetune-from-model "$out/first/checkpoint_last.pt" --back-translations "$out/back" --seed $((seed + 1)))
fi
is_planned mt || die "$out/plan is damaged. Delete it."
train_stage mt xlm_unmt "$input" "${start[@]}" "${planned[@]}"
[[ -f $out/mt/model.pt ]] || keep_best

if has_pairs "$data" valid "${languages[0]}" "${languages[1]}"; then
    cheap_stage "$out/tuned" "$out/mt/model.pt" tune
fi
test_translator mt "$out/test"
export_model "$summary" "$notes"

show_all_results
printf '\nTranslate with:\n  %s\n' "$(quoted mnzh translate --model "$out/model")"
