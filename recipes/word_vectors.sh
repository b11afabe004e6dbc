#!/usr/bin/env bash
set -euo pipefail

usage() {
    cat <<END
Compare the methods of making cross-lingual word vectors.
They are measured on dictionary pairs that none was fitted to.

usage: $(typed word_vectors) --langs mn,zh --train FILE... --words FILE --out DIR [options]

  --words FILE        a dictionary. Procrustes is fitted to half of its source words, and all are measured on the rest
  --similarity FILE   pairs of words with ratings, to correlate the cosines with
  --methods "..."     which to run (default: all): procrustes, self-learning, adversarial and concat, on fastText
                      vectors; mlm and tlm, the token tables of those language models
  --align-args "..."  more options for mnzh align
END
}

# shellcheck source=stages.sh
source "$(dirname "${BASH_SOURCE[0]}")/stages.sh"
all_methods="procrustes self-learning adversarial concat mlm tlm"
methods=$all_methods words="" similarity="" align_args="" align_options=()
read_options "words similarity methods align-args" "$@"
[[ -n $words && ${#languages[@]} == 2 ]] || die "Give two languages, and a dictionary of them as --words."
check_choices --methods "$methods" "$all_methods"
to_array align_options "$align_args"

# figure METHOD NAME
# Print one number from the method's report.json.
figure() {
    sed -n "s/^ *\"$2\": \([-0-9.e]*\),*$/\1/p" "$out/vectors/$1/report.json"
}

claim words mlm tlm vectors results.md
stage "$out/words" --glossary "$words" -- step split_words "$words" "$out/words" "${languages[@]}"
prepare_data
rows=()
for method in $methods; do
    input=none own=(--method "$method")
    case $method in
    procrustes) own+=(--dictionary "$out/words/fitted.jsonl") ;;
    mlm | tlm)
        pretrain "$method" "$method" none
        input=$method own=(--model "$out/$method/checkpoint_best.pt")
        ;;
    esac
    stage "$out/vectors/$method" "$out"/{data,words,"$input"}/finished --glossary "$similarity" \
        ${align_options[@]+"${align_options[@]}"} -- \
        run mnzh align --data "$data" --seed "$seed" --words "${own[@]}" --evaluate "$out/words/held-out.jsonl" \
        ${similarity:+--similarity "$similarity"} ${align_options[@]+"${align_options[@]}"} --out "$out/vectors/$method"
    row=$method
    for name in cosine l2 precision_at_1 precision_at_10 ${similarity:+pearson spearman}; do
        row+=" | $(figure "$method" "$name")"
    done
    rows+=("$row")
done
step table "$out/results.md" "Method | Cosine | L2 | P@1 | P@10${similarity:+ | Pearson | Spearman}" "${rows[@]}"
