#!/usr/bin/env bash
set -euo pipefail

usage() {
    cat <<END
Adapt a trained translator to your pairs.
It ends with the test scores before and after, and a model folder in DIR/model.

usage: $(typed best) --start-from MODEL --train FILE... --minutes 120 --out DIR [options]

  --start-from MODEL  a model folder, a recipe's run folder, or the word shipped or general
  --minutes N         the time for everything. The schedule is chosen to fit it (default: 120)
  --from L, --to L    train only this direction, which harms the model's others (default: all)
  --int8 yes          store the model in a quarter of the space
  --summary TEXT      what the model is for, for its card
  --notes FILE        Markdown for the card, such as credits. The starting model's notes follow it

The model brings its languages, shape, vocabulary, segmenters and glossary, and nothing is pretrained. So --langs can be
left out, and --arch, --vocabulary, --segmenter, --mono and the options for language models are refused.
--mt-args overrides the plan.
END
}

# shellcheck source=aligned_stages.sh
source "$(dirname "${BASH_SOURCE[0]}")/aligned_stages.sh"

step() {
    "$PYTHON" -m fairseq_xlm_mnzh.training.adapting_steps "$@"
}

# Find the model before the other options are read, since they are checked against its languages.
start_from="" previous=""
for word in "$@"; do
    case $word in
    -h | --help) read_options "" --help ;;
    --start-from=*) start_from=${word#*=} ;;
    --out=*) out=${word#*=} ;;
    esac
    case $previous in
    --start-from) start_from=$word ;;
    --out) out=$word ;;
    esac
    case ${word%%=*} in
    --arch | --vocabulary | --segmenter | --aligned-encoder) die "The model of --start-from brings its own. Leave out ${word%%=*}." ;;
    --mono) die "Adapting trains on pairs alone. Leave out --mono." ;;
    --lm-updates | --lm-args | --tlm-args) die "Adapting trains no language model. Leave out ${word%%=*}." ;;
    esac
    previous=$word
done
[[ -n $start_from && -n $out ]] || die "Give --start-from, --train and --out. See --help."
located=$(step locate "$start_from" "$out")
{ read -r model && read -r vocabulary && read -r model_langs && read -r is_extensible; } <<<"$located"

langs=$model_langs
read_options "start-from minutes from to int8 summary notes" "$@"
[[ ${langs// /} == "$model_langs" ]] || die "$start_from has the languages $model_langs, in that order. Leave out --langs."
check_timed_options
data_options+=(--vocabulary "$vocabulary")
if [[ $is_extensible == yes ]]; then
    data_options+=(--extend-vocabulary)
fi

# plan_and_score OPTION...
# The plan is made once, since it depends on the machine's speed and on the time that is left.
plan_and_score() {
    local seconds
    seconds=$(seconds_left)
    run "$PYTHON" -m fairseq_xlm_mnzh.training.adapting "$data" "$@" --out "$out/plan" --seconds "$seconds"
}

claim plan states mt tuned model results.md
prepare_data
inputs=$(made_from data -- --model "$model")
stage "$out/plan" "$minutes minutes $inputs" \
    plan_and_score --model "$model" ${from:+--from "$from"} ${to:+--to "$to"} ${devices:+--devices "$devices"}
printf 'The plan: '
cat "$out/plan/summary.txt"

if is_planned states; then
    store_states --model "$model" "${planned[@]}"
    mt_options=(--aligned-states "$out/states/store" ${mt_options[@]+"${mt_options[@]}"})
fi

is_planned mt || die "$out/plan is damaged. Delete it."
inputs=$(made_from data plan -- ${mt_options[@]+"${mt_options[@]}"})
stage "$out/mt" "$inputs" train "$data" "$out/mt" --task xlm_translation --finetune-from-model "$model" --seed "$seed" \
    ${from:+-s "$from"} ${to:+-t "$to"} "${planned[@]}" ${mt_options[@]+"${mt_options[@]}"}
[[ -f $out/mt/model.pt ]] || keep_best
cheap_stage "$out/tuned" "$out/mt/model.pt" tune

# Exporting scores the test set for the card, and those are the scores after adapting.
export_model "${summary:-$(<"$out/plan/origin.txt")}$(<"$out/plan/untrained.txt")" "$notes"

printf '\nScores on the same held-out rows, before → after:\n\n'
step compare "$out/plan" "$out/model" "$out/results.md"
printf '\nTranslate with:\n  %s\n' "$(quoted mnzh translate --model "$out/model")"
