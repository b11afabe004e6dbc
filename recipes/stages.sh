# shellcheck shell=bash
# The options and the stages that training recipes share. A recipe defines `usage`, and then calls `read_options`.

# shellcheck source=lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

out="" langs="" from="" to="" encoder=tlm decoder=tlm arch=transformer_xl_small seed=1 dictionary="" devices=""
data_options=() lm_options=() tlm_options=() mt_options=() lm_preset=() masked_preset=() languages=() results=()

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

Run it again to go on after an interruption. Finished stages are skipped.
END
}

# read_options "NAME..." ARGUMENT...
# Each NAME is an option of this recipe alone, and sets the variable of that name, with _ for -.
# Unknown options go to mnzh prepare.
read_options() {
    local own=" out langs arch seed $1 " split_up name kind language
    shift
    while (($#)); do
        case $1 in
        -h | --help) usage && shared_usage && exit ;;
        --*=*) set -- "${1%%=*}" "${1#*=}" "${@:2}" && continue ;;
        --devices | --lm-updates | --mt-updates | --lm-args | --tlm-args | --mt-args) ;;
        *) [[ $1 == --* && $own == *" ${1#--} "* ]] || { data_options+=("$1") && shift && continue; } ;;
        esac
        (($# > 1)) || die "$1 needs a value. See --help."
        case $1 in
        --devices)
            [[ $2 =~ ^[1-9][0-9]*$ ]] || die "--devices takes a number from 1 up, not '$2'."
            devices=$2
            lm_options+=(--distributed-world-size "$devices") && mt_options+=(--distributed-world-size "$devices")
            ;;
        --lm-updates) lm_options+=(--max-update "$2") ;;
        --mt-updates) mt_options+=(--max-update "$2") ;;
        --lm-args) to_array split_up "$2" && lm_options+=(${split_up[@]+"${split_up[@]}"}) ;;
        --tlm-args) to_array split_up "$2" && tlm_options+=(${split_up[@]+"${split_up[@]}"}) ;;
        --mt-args) to_array split_up "$2" && mt_options+=(${split_up[@]+"${split_up[@]}"}) ;;
        *) name=${1#--} && printf -v "${name//-/_}" %s "$2" ;;
        esac
        shift 2
    done
    [[ -n $out && -n $langs && ${#data_options[@]} -gt 0 ]] || die "Give --langs, --out and some text. See --help."
    for kind in "$encoder" "$decoder"; do
        [[ $kind =~ ^(tlm|mlm|clm|none)$ ]] || die "--encoder and --decoder take tlm, mlm, clm or none, not '$kind'."
    done
    IFS=', ' read -r -a languages <<<"$langs"
    for language in ${from:+"$from"} ${to:+"$to"}; do
        [[ " ${languages[*]} " == *" $language "* ]] || die "--from and --to take one of $langs, not '$language'."
    done
    data=$out/data/bin
}

# check_choices OPTION "GIVEN..." "KNOWN..."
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
        [[ $name == none ]] || names+=("$name")
    done
    own_folder "$out" "${names[@]}"
}

# made_from NAME... [-- OPTION...]
# What identifies these stages' results and the files that the user's options name, so that remaking a stage or
# editing a file never leaves a stale result after it.
made_from() {
    local word separator=(--)
    for word in "$@"; do
        [[ $word != -- ]] || separator=()
    done
    workflow made_from "$out" "$@" ${separator[@]+"${separator[@]}"} ${dictionary:+--dictionary "$dictionary"}
}

prepare_data() {
    local inputs
    inputs=$(checksums "${data_options[@]}")
    stage "$out/data" "$inputs" run mnzh prepare --langs "$langs" --seed "$seed" "${data_options[@]}" --out "$out/data"
}

# pretrain NAME KIND INPUT OPTION...
# INPUT is the stage that it reads beside the data, or none.
pretrain() {
    local name=$1 kind=$2 input=$3 inputs given=()
    shift 3
    [[ $kind == clm || -z $dictionary ]] || set -- --code-switch "$dictionary" "$@"
    [[ $kind == clm ]] || given+=(${masked_preset[@]+"${masked_preset[@]}"})
    [[ $kind != tlm ]] || given+=(${tlm_options[@]+"${tlm_options[@]}"})
    given+=(${lm_preset[@]+"${lm_preset[@]}"} ${lm_options[@]+"${lm_options[@]}"})
    inputs=$(made_from data "$input" -- ${given[@]+"${given[@]}"})
    set -- "$@" ${given[@]+"${given[@]}"}
    stage "$out/$name" "$inputs" train "$data" "$out/$name" --task "xlm_$kind" --arch "$arch" --seed "$seed" "$@"
}

# The language models that --encoder and --decoder name.
pretrain_starts() {
    [[ $encoder == none ]] || pretrain "$encoder" "$encoder" none
    [[ $decoder == none || $decoder == "$encoder" ]] || pretrain "$decoder" "$decoder" none
}

# train_stage NAME TASK INPUT OPTION...
# Train a translator that starts from the stages $encoder and $decoder.
train_stage() {
    local name=$1 task=$2 input=$3 inputs
    shift 3
    local start=(--task "$task" --arch "$arch" --seed "$seed" --dropout 0.2 ${from:+-s "$from"} ${to:+-t "$to"})
    [[ $encoder == none ]] || start+=(--init-encoder "$out/$encoder/checkpoint_best.pt")
    [[ $decoder == none ]] || start+=(--init-decoder "$out/$decoder/checkpoint_best.pt")
    [[ $task != xlm_unmt || -z $dictionary ]] || start+=(--code-switch "$dictionary")
    inputs=$(made_from data "$encoder" "$decoder" "$input" -- ${mt_options[@]+"${mt_options[@]}"})
    stage "$out/$name" "$inputs" \
        train "$data" "$out/$name" "${start[@]}" "$@" ${mt_options[@]+"${mt_options[@]}"}
}

# The same, ending as NAME/model.pt.
train_translator() {
    train_stage "$@"
    [[ -f $out/$1/model.pt ]] || finish_translator "$data" "$out/$1"
}

# Each direction that --from and --to allow, as a line SOURCE TARGET.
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
        [[ -z ${3:-} ]] || has_pairs "$data" train "$source" "$target" || continue
        folder=$2/$source-$target
        cheap_stage "$folder" "$model" evaluate "$data" "$model" "$source" "$target" "$folder"
        results+=("$folder")
    done 4< <(directions)
}

# conclude NAME
# Show the test results, and how to translate with the stage's model.
conclude() {
    local folder source target
    for folder in ${results[@]+"${results[@]}"}; do
        show_results "$folder"
    done
    read -r source target <<<"$(directions)"
    printf '\nTranslate with:\n  %s\n' \
        "$(quoted mnzh translate --model "$out/$1/model.pt" --data "$data" --from "$source" --to "$target")"
}
