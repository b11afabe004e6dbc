#!/usr/bin/env bash
set -euo pipefail

usage() {
    cat <<END
Train a translator, and then a second on its tagged back-translations too.
The first translates all the monolingual text once. If you give the --out and the options of an earlier
$(typed pretrain_translate), its translator is reused as the first.

usage: $(typed back_translate) --langs mn,zh --train FILE... --mono mn=FILE zh=FILE --out DIR [options]

  --encoder KIND      what each encoder starts from: tlm, mlm, clm or none (default: tlm)
  --decoder KIND      what each decoder starts from (default: tlm)
  --search "..."      options for fairseq-generate (default: --beam 5)
  --second "..."      more options for fairseq-train, for the second translator alone
END
}

# shellcheck source=stages.sh
source "$(dirname "${BASH_SOURCE[0]}")/stages.sh"
search="--beam 5" second="" search_options=() second_options=()
read_options "encoder decoder search second" "$@"
to_array search_options "$search"
to_array second_options "$second"

# back_translate SOURCE TARGET FOLDER OPTION...
# Make sources for training SOURCE → TARGET, by translating TARGET's monolingual text.
back_translate() {
    local source=$1 target=$2 folder=$3
    shift 3
    quietly fairseq-generate "$data" "${PLUGIN[@]}" --task xlm_translation --path "$out/mt/model.pt" \
        -s "$target" -t "$source" --gen-subset mono --results-path "$folder" "$@"
    LC_ALL=C sed -n 's/^D-//p' "$folder/generate-mono.txt" | LC_ALL=C sort -s -n -k 1,1 | cut -f 3- >"$folder/translation.txt"
    rm -f "$folder/generate-mono.txt" "$out/back/dict.$source.txt"
    run mnzh encode --data "$data" --lang "$source" --source "$folder/translation.txt" >"$folder/subwords.$source"
    quietly fairseq-preprocess "${PLUGIN[@]}" --only-source -s "$source" -t "$target" --srcdict "$data/dict.txt" \
        --trainpref "$folder/subwords" --destdir "$out/back" >/dev/null
}

claim "$encoder" "$decoder" mt test back mt-back test-back
prepare_data
pretrain_starts
train_translator mt xlm_translation none
test_translator mt "$out/test" supervised

made=()
while read -r source target <&4; do
    has_pairs "$data" train "$source" "$target" || continue
    made+=("$out/back/$source-$target/finished")
    stage "$out/back/$source-$target" "$out/mt/finished" ${search_options[@]+"${search_options[@]}"} -- \
        back_translate "$source" "$target" "$out/back/$source-$target" ${search_options[@]+"${search_options[@]}"}
done 4< <(directions)
cheap_stage "$out/back" "${made[@]}" -- true # one record stands for all directions

mt_options+=(${second_options[@]+"${second_options[@]}"})
train_translator mt-back xlm_translation back --back-translations "$out/back"
test_translator mt "$out/test" supervised # to show its scores beside the second's
test_translator mt-back "$out/test-back" supervised
conclude mt-back
