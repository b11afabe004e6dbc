# shellcheck shell=bash
# This is what the recipes of the two packaged models share.

# shellcheck source=aligned_stages.sh
source "$(dirname "${BASH_SOURCE[0]}")/aligned_stages.sh"

labse=hf:sentence-transformers/LaBSE written=$RECIPES/model-written

# Whole sentences of ordinary language count for more than lists of names and the strings of programs.
corpus_weights=advice.tsv=3,explanations.tsv=3,people-and-leisure.tsv=3,public-life.tsv=3
corpus_weights+=,conversation.tsv=2,errands.tsv=2,home-and-work.tsv=2,freebsd.tsv=0.6,sakai.tsv=0.4,devtools.tsv=0.4
corpus_weights+=,wikidata.tsv=0.5,terms.tsv=0.5,names.tsv=0.5,train.tsv=0.5,android.tsv=0.5

# shellcheck disable=SC2034 # The scripts that source this file read it.
general_options=(--encoder-layers 2 --encoder-attention-heads 6 --decoder-attention-heads 6
    --back-translation-weight 0 --denoising-weight 1 --parallel-weight 1 --corpus-weights "$corpus_weights"
    --word-shuffle 2 --word-drop 0.02 --word-mask 0 --slot-chance 0.1 --dropout 0.1 --weight-decay 0.05
    --optimizer xlm_muon --table-rate 0.15 --lr-scheduler xlm_linear --max-tokens 1500 --cpu-bf16)

# choose_corpora CORPORA
# Write the rows that are worth training on, as the stage corpora/.
choose_corpora() {
    local inputs
    inputs=$(checksums --train "$1"/{massive/train.tsv,{prose,software,lexicon}/*.tsv,chinese/*.txt})
    stage "$out/corpora" "$inputs" \
        run "$PYTHON" -m fairseq_xlm_mnzh.training.general.corpora "$1" --encoder "$labse" --out "$out/corpora"
}
