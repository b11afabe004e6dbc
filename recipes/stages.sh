# shellcheck shell=bash
# These are the options and the stages that training recipes share. A recipe defines `usage`, and calls `read_options`.
#
# ${array[@]+"${array[@]}"} means "${array[@]}". The bash of macOS takes the short form of an empty array for an error.

# shellcheck source=lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

# Each of these holds the option of its name. A recipe may change the default before it reads the options.
out="" langs="" from="" to="" encoder=tlm decoder=tlm arch=transformer_xl_small seed=1 dictionary="" devices=""
minutes=120 int8=no summary="" notes=""

# These hold the user's options for mnzh prepare, for all language models, for TLM alone, and for translators.
data_options=() lm_options=() tlm_options=() mt_options=()
# These hold a recipe's own options for all language models and for masked ones. The user's override them.
lm_preset=() masked_preset=()

planner=plan # the module that make_plan runs
languages=() # the codes of --langs
results=()   # the folders that test_translator has scored

shared_usage() {
    cat <<'END'
  --langs, --train, --valid, --test, --mono, --glossary, --segmenter, --seed and the rest
                      as for mnzh prepare; --seed also seeds the training
  --out DIR           gets data/, a folder for each model, and test/
  --arch NAME         the size of every model (default: transformer_xl_small)
  --devices N         GPUs to train on or, with none, processes; each adds a batch to every update (default: all GPUs)
  --lm-updates N      updates for each language model (default: until validation stops improving)
  --mt-updates N      updates for a translator (default: the same)
  --lm-args "..."     more options for fairseq-train when pretraining
  --tlm-args "..."    those that only TLM takes, such as --pair-weight
  --mt-args "..."     more options for fairseq-train when training a translator

Quotes hold within those three, as in --mt-args "--adam-betas '(0.9, 0.98)'".
Run it again to go on after an interruption. Finished stages are skipped.
END
}

# read_options "NAME..." ARGUMENT...
# Each NAME is an option of this recipe alone, and sets the variable of that name, with _ for -.
# Unknown options go to mnzh prepare.
read_options() {
    local known=" out langs arch seed devices lm-updates mt-updates lm-args tlm-args mt-args $1 "
    shift
    while (($#)); do
        if [[ $1 == -h || $1 == --help ]]; then
            usage
            shared_usage
            exit
        elif [[ $1 == --*=* ]]; then
            set -- "${1%%=*}" "${1#*=}" "${@:2}"
        elif [[ $1 == --* && $known == *" ${1#--} "* ]]; then
            (($# > 1)) || die "$1 needs a value. See --help."
            set_option "${1#--}" "$2"
            shift 2
        else
            data_options+=("$1")
            shift
        fi
    done
    IFS=', ' read -r -a languages <<<"$langs"
    data=$out/data/bin
    check_shared_options
}

# set_option NAME VALUE
set_option() {
    local name=$1 value=$2 value_words
    if [[ $name == *-args ]]; then to_array value_words "$value"; fi
    case $name in
    devices)
        [[ $value =~ ^[1-9][0-9]*$ ]] || die "--devices takes a number from 1 up, not '$value'."
        devices=$value
        lm_options+=(--distributed-world-size "$devices")
        mt_options+=(--distributed-world-size "$devices")
        ;;
    lm-updates) lm_options+=(--max-update "$value") ;;
    mt-updates) mt_options+=(--max-update "$value") ;;
    lm-args) lm_options+=(${value_words[@]+"${value_words[@]}"}) ;;
    tlm-args) tlm_options+=(${value_words[@]+"${value_words[@]}"}) ;;
    mt-args) mt_options+=(${value_words[@]+"${value_words[@]}"}) ;;
    *) printf -v "${name//-/_}" %s "$value" ;;
    esac
}

check_shared_options() {
    local kind language
    [[ -n $out && -n $langs && ${#data_options[@]} -gt 0 ]] || die "Give --langs, --out and some text. See --help."
    for kind in "$encoder" "$decoder"; do
        [[ $kind =~ ^(tlm|mlm|clm|none)$ ]] || die "--encoder and --decoder take tlm, mlm, clm or none, not '$kind'."
    done
    for language in ${from:+"$from"} ${to:+"$to"}; do
        [[ " ${languages[*]} " == *" $language "* ]] || die "--from and --to take one of $langs, not '$language'."
    done
}

# Check the options of a recipe that keeps to a time and ends with a model folder.
check_timed_options() {
    [[ $minutes =~ ^[0-9]*\.?[0-9]+$ && $minutes =~ [1-9] ]] || die "--minutes takes a number above 0, not '$minutes'."
    [[ -z $notes || -f $notes ]] || die "--notes $notes: there is no such file."
    check_choices --int8 "$int8" "yes no"
}

# Print the whole seconds that are left of --minutes.
seconds_left() {
    LC_ALL=C awk -v minutes="$minutes" -v used="$SECONDS" 'BEGIN { printf "%d", 60 * minutes - used }'
}

# check_choices OPTION "GIVEN..." "KNOWN..."
# End the recipe unless every given word is a known one.
check_choices() {
    local choice
    for choice in $2; do
        [[ " $3 " == *" $choice "* ]] || die "$1 has no '$choice'. Choose from: $3"
    done
}

# claim NAME...
# Own --out before any work. The names are all that the recipe may write in it, beside data/. `none` is skipped.
claim() {
    local name names=(data)
    for name in "$@"; do
        if [[ $name != none ]]; then names+=("$name"); fi
    done
    own_folder "$out" "${names[@]}"
}

# made_from NAME... [-- OPTION...]
# Print the checksums of these stages' records, and of the files that the user's options name. With them as a later
# stage's inputs, remaking a stage or editing a file never leaves a stale result after it.
made_from() {
    local word separator=(--)
    for word in "$@"; do
        if [[ $word == -- ]]; then separator=(); fi
    done
    workflow made_from "$out" "$@" ${separator[@]+"${separator[@]}"} ${dictionary:+--dictionary "$dictionary"}
}

# Run mnzh prepare, as the stage data/.
prepare_data() {
    local inputs
    inputs=$(checksums "${data_options[@]}")
    stage "$out/data" "$inputs" run mnzh prepare --langs "$langs" --seed "$seed" "${data_options[@]}" --out "$out/data"
}

# make_plan OPTION...
# Write plan/ with $planner. It is made once, since it depends on the machine's speed and on the time that preparing took.
make_plan() {
    local seconds
    seconds=$(seconds_left)
    run "$PYTHON" -m "fairseq_xlm_mnzh.training.planning.$planner" "$data" "$@" --out "$out/plan" --seconds "$seconds"
}

# is_planned STAGE
# Set $planned to the options of a stage, and fail if the plan has no such stage.
is_planned() {
    [[ -f $out/plan/$1.options ]] || return 1
    # shellcheck disable=SC2034 # The caller reads it.
    read -r -a planned <"$out/plan/$1.options" || die "$out/plan is damaged. Delete it."
}

# pretrain NAME KIND INPUT OPTION...
# Train a language model of a KIND (clm, mlm or tlm) as the stage NAME. INPUT is another stage that it reads, or none.
pretrain() {
    local name=$1 kind=$2 input=$3 inputs given=()
    shift 3
    if [[ $kind != clm && -n $dictionary ]]; then
        set -- --code-switch "$dictionary" "$@"
    fi
    if [[ $kind != clm ]]; then
        given+=(${masked_preset[@]+"${masked_preset[@]}"})
    fi
    if [[ $kind == tlm ]]; then
        given+=(${tlm_options[@]+"${tlm_options[@]}"})
    fi
    given+=(${lm_preset[@]+"${lm_preset[@]}"} ${lm_options[@]+"${lm_options[@]}"})
    inputs=$(made_from data "$input" -- ${given[@]+"${given[@]}"})
    stage "$out/$name" "$inputs" \
        train "$data" "$out/$name" --task "xlm_$kind" --arch "$arch" --seed "$seed" "$@" ${given[@]+"${given[@]}"}
}

# Train the language models that --encoder and --decoder name.
pretrain_starts() {
    if [[ $encoder != none ]]; then
        pretrain "$encoder" "$encoder" none
    fi
    if [[ $decoder != none && $decoder != "$encoder" ]]; then
        pretrain "$decoder" "$decoder" none
    fi
}

# train_stage NAME TASK INPUT OPTION...
# Train a translator that starts from the stages $encoder and $decoder. INPUT is another stage that it reads, or none.
train_stage() {
    local name=$1 task=$2 input=$3 inputs
    shift 3
    local start=(--task "$task" --arch "$arch" --seed "$seed" --dropout 0.2 ${from:+-s "$from"} ${to:+-t "$to"})
    if [[ $encoder != none ]]; then
        start+=(--init-encoder "$out/$encoder/checkpoint_best.pt")
    fi
    if [[ $decoder != none ]]; then
        start+=(--init-decoder "$out/$decoder/checkpoint_best.pt")
    fi
    if [[ $task == xlm_unmt && -n $dictionary ]]; then
        start+=(--code-switch "$dictionary")
    fi
    inputs=$(made_from data "$encoder" "$decoder" "$input" -- ${mt_options[@]+"${mt_options[@]}"})
    stage "$out/$name" "$inputs" \
        train "$data" "$out/$name" "${start[@]}" "$@" ${mt_options[@]+"${mt_options[@]}"}
}

# train_translator NAME TASK INPUT OPTION...
# Run train_stage, and then keep the better weights as NAME/model.pt.
train_translator() {
    train_stage "$@"
    if [[ ! -f $out/$1/model.pt ]]; then
        finish_translator "$data" "$out/$1"
    fi
}

# Keep mt/checkpoint_best.pt as mt/model.pt.
# The rate falls to 0, so an average of checkpoints would gain too little for the time that comparing it takes.
keep_best() {
    run mnzh average "$out/mt/checkpoint_best.pt" --out "$out/mt/model.pt" >/dev/null
}

# binarise_back_translations SOURCE TARGET FOLDER
# Add FOLDER/translation.txt to the stage that holds FOLDER, as the sources for training SOURCE → TARGET.
binarise_back_translations() {
    local source=$1 target=$2 folder=$3 binarised=${3%/*}
    run mnzh encode --data "$data" --lang "$source" --source "$folder/translation.txt" >"$folder/subwords.$source"
    rm -f "$binarised/dict.$source.txt"
    quietly fairseq-preprocess "${PLUGIN[@]}" --only-source -s "$source" -t "$target" --srcdict "$data/dict.txt" \
        --trainpref "$folder/subwords" --destdir "$binarised" >/dev/null
}

# Choose the length penalties of mt/model.pt on the validation set.
tune() {
    find_device
    mkdir -p "$out/tuned"
    run mnzh tune "$out/mt/model.pt" --data "$data" --device "$device" 2>&1 | tee "$out/tuned/penalties.txt"
}

# export_model SUMMARY NOTES_FILE
# Export mt/model.pt as model/, with this text on its card. Either argument may be empty.
# The record of this stage lies beside the checkpoint, since the model folder is the user's to edit and to pass on.
export_model() {
    local summary=$1 notes=$2 precision=fp32 inputs description state
    local card=(${summary:+--summary "$summary"} ${notes:+--notes "$notes"})
    if [[ $int8 == yes ]]; then
        precision=int8
        card+=(--int8)
    fi
    inputs=$(made_from mt -- "$out/mt/model.pt" ${notes:+"$notes"})
    description=$(quoted export ${card[@]+"${card[@]}"})$'\n'$inputs
    state=$(workflow exported "$out/mt" "$out/model" "$description" "$precision" "$summary" "$notes")
    if [[ $state == finished ]]; then
        printf '%s is finished: skipped\n' "$out/model" >&2
        return
    fi
    find_device
    run mnzh export "$out/mt/model.pt" --data "$data" --device "$device" ${card[@]+"${card[@]}"} --out "$out/model"
    workflow record "$out/mt/exported" "$description"
}

# Print each direction that --from and --to allow, as a line SOURCE TARGET.
directions() {
    local source target
    for source in "${languages[@]}"; do
        for target in "${languages[@]}"; do
            if [[ $source != "$target" && ${from:-$source} == "$source" && ${to:-$target} == "$target" ]]; then
                echo "$source $target"
            fi
        done
    done
}

# test_translator NAME FOLDER [supervised]
# Score each direction that has test pairs (and, if supervised, training pairs) in FOLDER/SOURCE-TARGET.
test_translator() {
    local model=$out/$1/model.pt source target folder
    while read -r source target <&4; do
        has_pairs "$data" test "$source" "$target" || continue
        if [[ -n ${3-} ]] && ! has_pairs "$data" train "$source" "$target"; then continue; fi
        folder=$2/$source-$target
        cheap_stage "$folder" "$model" evaluate "$data" "$model" "$source" "$target" "$folder"
        results+=("$folder")
    done 4< <(directions)
}

# Show all that test_translator has scored.
show_all_results() {
    local folder
    for folder in ${results[@]+"${results[@]}"}; do
        show_results "$folder"
    done
}

# conclude NAME
# Show the test results, and how to translate with the stage's model.
conclude() {
    local source target
    show_all_results
    read -r source target <<<"$(directions)"
    printf '\nTranslate with:\n  %s\n' \
        "$(quoted mnzh translate --model "$out/$1/model.pt" --data "$data" --from "$source" --to "$target")"
}
