#!/usr/bin/env bash
set -euo pipefail

usage() {
    cat <<END
Train the best translator that your files and your time allow.
It ends with test scores, and a model folder in DIR/model.

usage: $(typed best) --langs mn,zh --train FILE... --minutes 120 --out DIR [options]

  --minutes N         the time for everything. The size and the schedule are chosen to fit it (default: 120)
  --from L, --to L    train only this direction (default: all)
  --start-from MODEL  adapt a model to your pairs: a model folder, a run, or shipped. With it, --help says more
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
    fi
done

minutes=120 int8=no summary="" notes="" arch="" encoder=none decoder=none
read_options "minutes from to int8 summary notes" "$@"
[[ $minutes =~ ^[0-9]*\.?[0-9]+$ && $minutes =~ [1-9] ]] || die "--minutes takes a number above 0, not '$minutes'."
[[ -z $arch ]] || die "This recipe chooses the size. For one of your own, use $(typed pretrain_translate)."
[[ -z $notes || -f $notes ]] || die "--notes $notes: there is no such file."
check_choices --int8 "$int8" "yes no"
arch=transformer_xl_small # each stage's options replace it

if [[ " ${data_options[*]} " != *" --vocabulary "* ]]; then
    for language in "${languages[@]}"; do
        [[ $language != zh && $language != zh_* ]] || data_options=(--segmenter "$language=auto" "${data_options[@]}")
    done
fi

# make_plan OPTION...
# It is made once, since it depends on the machine's speed and on the time that preparing took.
make_plan() {
    local seconds
    seconds=$(LC_ALL=C awk -v minutes="$minutes" -v used="$SECONDS" 'BEGIN { printf "%d", 60 * minutes - used }')
    run "$PYTHON" -m fairseq_xlm_mnzh.workflows.planning.plan "$data" "$@" --out "$out/plan" --seconds "$seconds"
}

# Set $planned to the options of a stage, and fail if the plan has no such stage.
is_planned() {
    [[ -f $out/plan/$1.options ]] || return 1
    read -r -a planned <"$out/plan/$1.options" || die "$out/plan is damaged. Delete it."
}

tune() {
    local device
    device=$(inference_device)
    mkdir -p "$out/tuned"
    run mnzh tune "$out/mt/model.pt" --data "$data" --device "$device" 2>&1 | tee "$out/tuned/penalties.txt"
}

# The record of this stage lies beside the checkpoint, since the model folder is the user's to edit and to pass on.
export_model() {
    local card=(${summary:+--summary "$summary"} ${notes:+--notes "$notes"}) precision=fp32
    local inputs description state device
    [[ $int8 == no ]] || precision=int8 card+=(--int8)
    inputs=$(made_from mt -- "$out/mt/model.pt" ${notes:+"$notes"})
    description=$(quoted export ${card[@]+"${card[@]}"})$'\n'$inputs
    state=$(workflow exported "$out/mt" "$out/model" "$description" "$precision" "$summary" "$notes")
    if [[ $state == finished ]]; then
        printf '%s is finished: skipped\n' "$out/model" >&2
        return
    fi
    device=$(inference_device)
    run mnzh export "$out/mt/model.pt" --data "$data" --device "$device" ${card[@]+"${card[@]}"} --out "$out/model"
    workflow record "$out/mt/exported" "$description"
}

claim plan tlm general mt tuned test model
prepare_data
inputs=$(made_from data)
stage "$out/plan" "$minutes minutes $inputs" \
    make_plan ${from:+--from "$from"} ${to:+--to "$to"} ${devices:+--devices "$devices"}
printf 'The plan: '
cat "$out/plan/summary.txt"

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
export_model

for folder in ${results[@]+"${results[@]}"}; do
    show_results "$folder"
done
printf '\nTranslate with:\n  %s\n' "$(quoted mnzh translate --model "$out/model")"
