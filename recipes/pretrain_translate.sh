#!/usr/bin/env bash
set -euo pipefail

usage() {
    cat <<'END'
Prepare a corpus, pretrain, start a translator from the pretrained models, train it, translate and score.

usage: recipes/pretrain_translate.sh --langs mn,zh --train FILE... --out DIR [options]

  --langs, --train, --valid, --test, --mono, --glossary, --segmenter, --seed and the rest
                      as for mnzh prepare; --seed also seeds the training
  --out DIR           gets data/, a folder for each model, and test/
  --arch NAME         the size of every model (default: transformer_xl_small)
  --encoder KIND      what the encoder starts from: tlm, mlm, clm or none (default: tlm)
  --decoder KIND      what the decoder starts from (default: tlm)
  --from L, --to L    train only this direction (default: all)
  --devices N         GPUs to train on or, with none, processes; each adds a batch to every update (default: all GPUs)
  --lm-updates N      updates for each language model (default: until validation stops improving)
  --mt-updates N      updates for the translator (default: the same)
  --lm-args "..."     more options for fairseq-train when pretraining
  --mt-args "..."     more options for fairseq-train when training the translator

Run it again to go on after an interruption. Finished stages are skipped.
END
}

# shellcheck source=lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

out="" langs="" from="" to="" encoder=tlm decoder=tlm arch=transformer_xl_small seed=1
data_options=() lm_options=() mt_options=()
while (($#)); do
    case $1 in
    -h | --help) usage && exit ;;
    --*=*) set -- "${1%%=*}" "${1#*=}" "${@:2}" && continue ;;
    --out | --langs | --from | --to | --encoder | --decoder | --arch | --seed | --devices | --[lm][mt]-updates | --[lm][mt]-args)
        (($# > 1)) || die "$1 needs a value. See --help."
        ;;
    *) data_options+=("$1") && shift && continue ;;
    esac
    case $1 in
    --devices)
        [[ $2 =~ ^[1-9][0-9]*$ ]] || die "--devices takes a number from 1 up, not '$2'."
        lm_options+=(--distributed-world-size "$2") && mt_options+=(--distributed-world-size "$2")
        ;;
    --lm-updates) lm_options+=(--max-update "$2") ;;
    --mt-updates) mt_options+=(--max-update "$2") ;;
    --lm-args) read -r -a words <<<"$2" && lm_options+=(${words[@]+"${words[@]}"}) ;;
    --mt-args) read -r -a words <<<"$2" && mt_options+=(${words[@]+"${words[@]}"}) ;;
    --??-*) die "There is no option $1. See --help." ;;
    *) printf -v "${1#--}" %s "$2" ;;
    esac
    shift 2
done
[[ -n $out && -n $langs && ${#data_options[@]} -gt 0 ]] || die "Give --langs, --train and --out. See --help."
for kind in "$encoder" "$decoder"; do
    [[ $kind =~ ^(tlm|mlm|clm|none)$ ]] || die "--encoder and --decoder take tlm, mlm, clm or none, not '$kind'."
done
IFS=', ' read -r -a languages <<<"$langs"
for language in ${from:+"$from"} ${to:+"$to"}; do
    [[ " ${languages[*]} " == *" $language "* ]] || die "--from and --to take one of $langs, not '$language'."
done

data=$out/data/bin
stage "$out/data" "$(checksums "${data_options[@]}")" \
    run mnzh prepare --langs "$langs" --seed "$seed" "${data_options[@]}" --out "$out/data"

# What a stage was made from, so that remaking one never leaves a stale result after it.
made_from=$(cksum <"$out/data/finished")
for kind in tlm mlm clm; do
    if [[ $kind == "$encoder" || $kind == "$decoder" ]]; then
        stage "$out/$kind" "$(cksum <"$out/data/finished")" \
            train "$data" "$out/$kind" --task "xlm_$kind" --arch "$arch" --seed "$seed" \
            ${lm_options[@]+"${lm_options[@]}"}
        made_from+=$'\n'$(cksum <"$out/$kind/finished")
    fi
done

start=(--task xlm_translation --arch "$arch" --seed "$seed" --dropout 0.2 ${from:+-s "$from"} ${to:+-t "$to"})
[[ $encoder == none ]] || start+=(--init-encoder "$out/$encoder/checkpoint_best.pt")
[[ $decoder == none ]] || start+=(--init-decoder "$out/$decoder/checkpoint_best.pt")
stage "$out/mt" "$made_from" train "$data" "$out/mt" "${start[@]}" ${mt_options[@]+"${mt_options[@]}"}
[[ -f $out/mt/model.pt ]] || finish_translator "$data" "$out/mt"

results=() from_to=(-s SOURCE -t TARGET)
for source in "${languages[@]}"; do
    for target in "${languages[@]}"; do
        if [[ $source != "$target" && ${from:-$source} == "$source" && ${to:-$target} == "$target" ]] &&
            has_pairs "$data" train "$source" "$target" && has_pairs "$data" test "$source" "$target"; then
            folder=$out/test/$source-$target
            # Test results are cheap, so those of an earlier model.pt are made again without asking.
            [[ $folder/finished -nt $out/mt/model.pt ]] || rm -f "$folder/finished"
            stage "$folder" "" evaluate "$data" "$out/mt/model.pt" "$source" "$target" "$folder"
            results+=("$folder")
            [[ ${#results[@]} -gt 1 ]] || from_to=(-s "$source" -t "$target")
        fi
    done
done
for folder in ${results[@]+"${results[@]}"}; do
    show_results "$folder"
done
printf '\nTranslate with:\n  %s\n' "$(quoted fairseq-interactive "$data" "${PLUGIN[@]}" --task xlm_translation \
    --path "$out/mt/model.pt" "${from_to[@]}")"
