# shellcheck shell=bash
# These are the stages of the recipes that train a translator on an aligned encoder.

# shellcheck source=stages.sh
source "$(dirname "${BASH_SOURCE[0]}")/stages.sh"

back=back # the stage that gets back-translations

# add_states OPTION...
# The device is no part of a stage's record, so that another machine can go on with the store.
add_states() {
    find_device
    run mnzh states "$data" "$@" --device "$device" --out "$out/states/store"
}

# store_states OPTION...
# Run mnzh states as the stage states/, which resumes.
store_states() {
    local inputs
    inputs=$(made_from data)
    stage "$out/states" "$inputs" add_states "$@"
}

# back_translate_states STAGE SOURCE TARGET OPTION...
# Make sources for training SOURCE → TARGET, by having a stage's translator translate TARGET's monolingual text.
back_translate_states() {
    local checkpoint=$out/$1/checkpoint_last.pt source=$2 target=$3 folder=$out/$back/$2-$3
    shift 3
    find_device
    run "$PYTHON" -m fairseq_xlm_mnzh.training.back_translating "$data" --model "$checkpoint" --device "$device" \
        --states "$out/states/store" --from "$target" --to "$source" "$@" --out "$folder/translation.txt"
    binarise_back_translations "$source" "$target" "$folder"
}

# store_back_translations STAGE "LANGUAGE..." "OPTION..." OPTION...
# Back-translate the monolingual text of these languages into the stage $back, and store the states of the result.
# The first options are for translating, and the others are those of store_states.
store_back_translations() {
    local translator=$1 written=" $2 " translating inputs source target made=()
    to_array translating "$3"
    shift 3
    inputs=$(made_from "$translator")
    while read -r source target <&4; do
        if [[ $written == *" $target "* ]] && has_monolingual "$data" "$target"; then
            made+=("$back/$source-$target")
            stage "$out/$back/$source-$target" "$inputs" \
                back_translate_states "$translator" "$source" "$target" ${translating[@]+"${translating[@]}"}
        fi
    done 4< <(directions)
    inputs=$(made_from states "${made[@]}")
    stage "$out/$back" "$inputs" add_states "$@" --back-translations "$out/$back"
}

# has_monolingual DATA LANGUAGE
# Succeed if the prepared folder has a file of training text in this language alone.
has_monolingual() {
    local corpus files
    for corpus in "$1"/*/; do
        files=("$corpus"train.*.bin)
        if [[ ${files[*]} == "${corpus}train.$2.bin" ]]; then return 0; fi
    done
    return 1
}
