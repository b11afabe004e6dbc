# shellcheck shell=bash
# These functions run fairseq-train, and choose the checkpoint to keep. lib.sh sources this file.

device="" # find_device sets it

# train DATA FOLDER OPTION...
# Run fairseq-train, which resumes by itself. The whole log goes to FOLDER/train.log, and its progress to the screen.
# When a GPU runs out of memory, the log names options for a smaller batch. Training goes on with those, and
# FOLDER/batch-halvings keeps them for any later run.
train() {
    local data=$1 folder=$2 smaller=() logged status advice
    shift 2
    mkdir -p "$folder"
    touch "$folder/train.log"
    while true; do
        if [[ -f $folder/batch-halvings ]]; then
            to_array smaller "$(<"$folder/batch-halvings")"
        fi
        logged=$(wc -c <"$folder/train.log")
        status=0
        train_once "$data" "$folder" "$@" ${smaller[@]+"${smaller[@]}"} || status=$?
        if ((status == 0)); then return; fi
        advice=$(tail -c "+$((logged + 1))" "$folder/train.log" |
            sed -n 's/.* | To need less memory, go on with: //p' | tail -n 1)
        if [[ -z $advice ]]; then
            echo "fairseq-train ended with status $status" >>"$folder/train.log"
            return "$status"
        fi
        echo "The recipe goes on by itself, with $advice" >&2
        echo "$advice" >>"$folder/batch-halvings"
    done
}

# train_once DATA FOLDER OPTION...
# Run fairseq-train once. It starts a process for each GPU itself, but on a CPU
# --distributed-world-size N needs torchrun to do that.
train_once() {
    local data=$1 folder=$2 word previous="" processes=1 launcher=()
    shift 2
    for word in "$@"; do
        if [[ $previous == --distributed-world-size ]]; then processes=$word; fi
        if [[ $word == --distributed-world-size=* ]]; then processes=${word#*=}; fi
        previous=$word
    done
    if [[ $processes != 1 && (" $* " == *" --cpu "* || $(inference_device) == cpu) ]]; then
        launcher=(torchrun --standalone --local-addr 127.0.0.1 --nproc-per-node "$processes" --no-python)
    fi
    # Descriptor 3 carries the log past the first tee, which so adds only errors to the file, for mnzh report to show.
    {
        run ${launcher[@]+"${launcher[@]}"} fairseq-train "$data" "${PLUGIN[@]}" --save-dir "$folder" \
            --log-format simple --log-interval 50 --save-interval-updates 2000 --keep-interval-updates 5 \
            --keep-last-epochs 5 "$@" 2>&1 >&3 | tee -a "$folder/train.log" >&2
    } 3>&1 |
        tee -a "$folder/train.log" |
        { grep --line-buffered -E '\| (WARNING|train_inner|valid|fairseq_xlm_mnzh[a-z_.]*) \||done training' || true; }
}

# validation_score DATA CHECKPOINT
# Print the checkpoint's mean validation BLEU or, with no validation pairs, its round-trip score.
validation_score() {
    workflow validation_score "$@"
}

# finish_translator DATA FOLDER
# Write FOLDER/model.pt: the average of the last checkpoints or the best single one, whichever validates better.
finish_translator() {
    workflow finish_translator "$@"
}

# Print the device on which mnzh is to tune and score a model: cuda or cpu.
inference_device() {
    "$PYTHON" -c 'import torch; print("cuda" if torch.cuda.is_available() else "cpu")'
}

# Set $device to that. Asking takes seconds, so it is done once.
find_device() {
    if [[ -z $device ]]; then
        device=$(inference_device)
    fi
}
