# shellcheck shell=bash
# These are the options and the stages that training recipes share. A recipe defines `usage`, and calls `read_options`.
#
# ${array[@]+"${array[@]}"} means "${array[@]}". The bash of macOS takes the short form of an empty array for an error.

# shellcheck source=lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

# Each of these holds the option of its name. A recipe may change the default before it reads the options.
out="" langs="" from="" to="" encoder=tlm decoder=tlm arch=transformer_xl_small seed=1 dictionary=""

# These hold the user's options for mnzh prepare, for all language models, for TLM alone, and for translators.
data_options=() lm_options=() tlm_options=() mt_options=()
# These hold a recipe's own options for all language models and for masked ones. The user's override them.
lm_preset=() masked_preset=()

languages=() # the codes of --langs

shared_usage() {
    cat <<'END'
  --langs, --train, --valid, --test, --mono, --glossary, --segmenter, --seed and the rest
                      as for mnzh prepare; --seed also seeds the training
  --out DIR           gets data/, a folder for each model, and test/
  --arch NAME         the size of every model (default: transformer_xl_small)
  --devices N         GPUs to train on or, with none, processes; each adds a batch to every update (default: all GPUs)
  --lm-updates N      updates for each language model (default: until validation stops improving)
  --mt-updates N      updates for a translator (default: until validation stops improving)
  --lm-args "..."     more options for fairseq-train when pretraining
  --tlm-args "..."    more options for fairseq-train that only TLM takes, such as --pair-weight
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
        lm_options+=(--distributed-world-size "$value")
        mt_options+=(--distributed-world-size "$value")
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

# Run mnzh prepare, as the stage data/. It ends by running fairseq-preprocess.
prepare_data() {
    stage "$out/data" "${data_options[@]}" -- \
        run mnzh prepare --langs "$langs" --seed "$seed" "${data_options[@]}" --out "$out/data"
}

# pretrain NAME KIND INPUT OPTION...
# Train a language model of a KIND (clm, mlm or tlm) as the stage NAME. INPUT is another stage that it reads, or none.
pretrain() {
    local name=$1 kind=$2 input=$3 given=()
    shift 3
    if [[ $kind != clm ]]; then
        given+=(${dictionary:+--code-switch "$dictionary"} ${masked_preset[@]+"${masked_preset[@]}"})
    fi
    if [[ $kind == tlm ]]; then
        given+=(${tlm_options[@]+"${tlm_options[@]}"})
    fi
    given+=(${lm_preset[@]+"${lm_preset[@]}"} ${lm_options[@]+"${lm_options[@]}"})
    stage "$out/$name" "$out"/{data,"$input"}/finished ${given[@]+"${given[@]}"} -- \
        fairseq-train "$data" "${PLUGIN[@]}" --task "xlm_$kind" --arch "$arch" --seed "$seed" \
        --save-dir "$out/$name" "$@" ${given[@]+"${given[@]}"}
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

# train_translator NAME TASK INPUT OPTION...
# Train a translator that starts from the stages $encoder and $decoder. INPUT is another stage that it reads, or none.
# Then write NAME/model.pt: the average of the last checkpoints or the best single one, whichever validates better.
train_translator() {
    local name=$1 task=$2 input=$3 start=(--dropout 0.2 ${from:+-s "$from"} ${to:+-t "$to"})
    shift 3
    if [[ $encoder != none ]]; then
        start+=(--init-encoder "$out/$encoder/checkpoint_best.pt")
    fi
    if [[ $decoder != none ]]; then
        start+=(--init-decoder "$out/$decoder/checkpoint_best.pt")
    fi
    if [[ $task == xlm_unmt && -n $dictionary ]]; then
        start+=(--code-switch "$dictionary")
    fi
    stage "$out/$name" "$out"/{data,"$encoder","$decoder","$input"}/finished "$dictionary" \
        ${mt_options[@]+"${mt_options[@]}"} -- \
        fairseq-train "$data" "${PLUGIN[@]}" --task "$task" --arch "$arch" --seed "$seed" \
        --save-dir "$out/$name" "${start[@]}" "$@" ${mt_options[@]+"${mt_options[@]}"}
    step runner choose "$data" "$out/$name"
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
# Run fairseq-generate and mnzh score for each direction that has test pairs and, if supervised, training pairs.
# The results are shown, and kept in FOLDER/SOURCE-TARGET.
test_translator() {
    local source target
    while read -r source target <&4; do
        has_pairs "$data" test "$source" "$target" || continue
        if [[ -n ${3-} ]] && ! has_pairs "$data" train "$source" "$target"; then continue; fi
        step runner test "$data" "$out/$1/model.pt" "$source" "$target" "$2/$source-$target"
    done 4< <(directions)
}

# conclude NAME
# Show how to translate with the stage's model.
conclude() {
    local source target
    read -r source target <<<"$(directions)"
    printf '\nTranslate with:\n  %s\n' \
        "$(quoted mnzh translate --model "$out/$1/model.pt" --data "$data" --from "$source" --to "$target")"
}
