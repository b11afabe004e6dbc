#!/usr/bin/env bash
set -euo pipefail

usage() {
    cat <<END
Train classifiers on one language's labels, and test them on another's.
They are compared with translate-train and translate-test.

usage: $(typed classification) --langs mn,zh --from zh --to mn --train FILE... --out DIR [options]

The labels come from --labelled-train, --labelled-valid and --labelled-test, or from files beside the pairs (--labels).

  --from L, --to L    the language whose labels are learned, and the one that is tested
  --methods "..."     which to run (default: all): none, mlm and tlm, the starts of a classifier; and translate-train
                      and translate-test, which start from tlm
  --model DIR         a model folder to translate with, both ways (default: train a translator on the pairs)
  --classifier-args "..."
                      more options for fairseq-train when training a classifier
END
}

# shellcheck source=stages.sh
source "$(dirname "${BASH_SOURCE[0]}")/stages.sh"
all_methods="none mlm tlm translate-train translate-test"
methods=$all_methods model="" classifier_args="" classifier_options=()
read_options "from to methods model classifier-args" "$@"
[[ -n $from && -n $to && $from != "$to" ]] || die "Give two different languages as --from and --to."
check_choices --methods "$methods" "$all_methods"
to_array classifier_options "$classifier_args"
known=$from tested=$to from="" to="" # the translator has both directions

# train_classifier NAME START DATA_STAGE LANGUAGE OPTION...
# Train a classifier on one language's labels. START is the language model that it starts from, or none.
train_classifier() {
    local name=$1 language_model=$2 data_stage=$3 start=()
    shift 3
    if [[ $language_model != none ]]; then
        pretrain "$language_model" "$language_model" none
        # Tuning the embeddings would move one language's words away from their translations.
        start=(--init-encoder "$out/$language_model/checkpoint_best.pt" --frozen-layers 1)
    fi
    stage "$out/classifiers/$name" "$out"/{"$data_stage","$language_model"}/finished \
        ${classifier_options[@]+"${classifier_options[@]}"} -- \
        fairseq-train "$out/$data_stage/bin" "${PLUGIN[@]}" --task xlm_classification --arch "$arch" --seed "$seed" \
        --save-dir "$out/classifiers/$name" \
        --pooling mean --train-langs "$@" ${start[@]+"${start[@]}"} ${classifier_options[@]+"${classifier_options[@]}"}
}

# translate_text SOURCE TARGET SPLIT...
# Translate the labelled examples with $translator, and put each translation beside its label in SPLIT.tsv.
translate_text() {
    local source=$1 target=$2 split
    mkdir -p "$out/text/$source-$target"
    for split in "${@:3}"; do
        run mnzh translate "$out/text/$source/$split.txt" "${translator[@]}" --from "$source" --to "$target" \
            --no-memory --out "$out/text/$source-$target/$split.txt"
        paste "$out/text/$source-$target/$split.txt" "$out/text/$source/$split.label" >"$out/text/$source-$target/$split.tsv"
    done
}

# translate_examples SOURCE TARGET SPLIT...
# Run translate_text as a stage, with --model or else with a translator that is trained here.
translate_examples() {
    local inputs=("$out/text/$1/finished")
    if [[ -n $model ]]; then
        translator=(--model "$model")
        inputs+=("${translator[@]}")
    else
        pretrain_starts
        train_translator mt xlm_translation none
        translator=(--model "$out/mt/model.pt" --data "$data")
        inputs+=("$out/mt/finished")
    fi
    stage "$out/text/$1-$2" "${inputs[@]}" -- translate_text "$@"
}

# Prepare a folder on the same vocabulary, whose only labels are those of the translated examples.
prepare_translated() {
    local folder=$out/text/$known-$tested columns=$tested
    if grep -q $'\t' "$out/text/$known/train.txt"; then # each example has two sentences
        columns+=,$tested
    fi
    run mnzh prepare --langs "$langs" --vocabulary "$data" --out "$out/data-translated" \
        --labelled-train "$columns,label=$folder/train.tsv" --labelled-valid "$columns,label=$folder/valid.tsv"
}

# accuracy CLASSIFIER TEXT_FOLDER LANGUAGE LABELS_LANGUAGE
# Print the percentage of the test set that the classifier gets right, and half of its 95% interval.
accuracy() {
    run mnzh classify "$out/text/$2/test.txt" --data "$data" --model "$out/classifiers/$1" --lang "$3" | cut -f 1 |
        paste - "$out/text/$4/test.label" |
        awk -F '\t' '
            ($1 "") == ($2 "") { right++ } # as strings, since the labels 1 and 1.0 differ
            END { p = right / NR; printf "%.1f ± %.1f", 100 * p, 196 * sqrt(p * (1 - p) / NR) }'
}

claim text mlm tlm mt data-translated classifiers results.md
prepare_data
for language in "$known" "$tested"; do
    stage "$out/text/$language" "$out/data/finished" -- step labelled_text "$data" "$language" "$out/text/$language"
done
rows=()
for method in $methods; do
    known_accuracy=""
    case $method in
    translate-train)
        translate_examples "$known" "$tested" train valid
        stage "$out/data-translated" "$out/text/$known-$tested/finished" -- prepare_translated
        train_classifier "$method" tlm data-translated "$tested" --language-swap 0
        tested_accuracy=$(accuracy "$method" "$tested" "$tested" "$tested")
        ;;
    translate-test)
        translate_examples "$tested" "$known" test
        train_classifier tlm tlm data "$known"
        tested_accuracy=$(accuracy tlm "$tested-$known" "$known" "$tested")
        ;;
    *)
        train_classifier "$method" "$method" data "$known"
        known_accuracy=$(accuracy "$method" "$known" "$known" "$known")
        tested_accuracy=$(accuracy "$method" "$tested" "$tested" "$tested")
        ;;
    esac
    rows+=("$method | $known_accuracy | $tested_accuracy")
done
step table "$out/results.md" "Method | Accuracy on $known | Accuracy on $tested" "${rows[@]}"
