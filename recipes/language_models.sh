#!/usr/bin/env bash
set -euo pipefail

usage() {
    cat <<END
Compare one language's perplexity when it is trained alone and with others.
All are causal language models on one vocabulary.

usage: $(typed language_models) --langs mn,zh,en --mono mn=FILE zh=FILE en=FILE --out DIR [options]

  --for LANG          the language to measure (default: the first). It is trained alone, with each other one, and with all
  --memory "..."      lengths of memory to train and test with, such as "0 128" (default: one window)
END
}

# shellcheck source=stages.sh
source "$(dirname "${BASH_SOURCE[0]}")/stages.sh"
for="" memory=window
read_options "for memory" "$@"
measured=${for:-${languages[0]}}
check_choices --for "$measured" "${languages[*]}"
[[ $memory =~ ^(window|[0-9\ ]+)$ ]] || die "--memory takes numbers with spaces between, not '$memory'."

# test_perplexity FOLDER OPTION...
# Run fairseq-eval-lm on the measured language's test text, and keep its log as FOLDER/test/eval.log.
test_perplexity() {
    local folder=$1
    shift
    mkdir -p "$folder/test"
    run fairseq-eval-lm "$data" "${PLUGIN[@]}" --task xlm_clm --path "$folder/checkpoint_best.pt" --langs "$measured" \
        --gen-subset test "$@" 2>&1 | tee "$folder/test/eval.log" | { grep -v '| INFO |' >&2 || true; }
}

mixtures=("$measured") everything=$measured
for language in "${languages[@]}"; do
    if [[ $language != "$measured" ]]; then
        mixtures+=("$measured,$language")
        everything+=,$language
    fi
done
if ((${#languages[@]} > 2)); then
    mixtures+=("$everything")
fi

# A model is tested on windows as long as those that it was trained on.
window=()
previous=""
for word in ${lm_options[@]+"${lm_options[@]}"}; do
    if [[ $previous == --tokens-per-sample ]]; then
        window=("$previous" "$word")
    elif [[ $word == --tokens-per-sample=* ]]; then
        window=("$word")
    fi
    previous=$word
done

claim clm results.md
prepare_data
rows=()
for mixture in "${mixtures[@]}"; do
    for length in $memory; do
        name=clm/${mixture//,/+}-$length own=(${window[@]+"${window[@]}"})
        if [[ $length != window ]]; then own+=(--mem-len "$length"); fi
        pretrain "$name" clm none --langs "$mixture" --best-checkpoint-metric "ppl_$measured" ${own[@]+"${own[@]}"}
        cheap_stage "$out/$name/test" "$out/$name/checkpoint_best.pt" -- test_perplexity "$out/$name" ${own[@]+"${own[@]}"}
        perplexity=$(sed -n 's/.*Perplexity: //p' "$out/$name/test/eval.log")
        [[ -n $perplexity ]] || die "$out/$name/test/eval.log has no perplexity. Delete its folder to measure again."
        rows+=("${mixture//,/ + } | $length | $perplexity")
    done
done
step table "$out/results.md" "Trained on | Memory | Test perplexity of $measured" "${rows[@]}"
