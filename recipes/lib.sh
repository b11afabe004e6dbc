# shellcheck shell=bash
# These are the functions that all recipes share. Source this file from a script that has run: set -euo pipefail

RECIPES=$(CDPATH="" cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
REPOSITORY=$(dirname "$RECIPES") # in a wheel, this is the package
RECIPE_COMMAND=("$BASH" "$0" "$@")
# shellcheck disable=SC2034 # The recipes read it.
PLUGIN=(--user-dir fairseq_xlm_mnzh)
export PYTHONUTF8=1 PYTHONUNBUFFERED=1
export PYTHONSAFEPATH=1 # python -m would otherwise prefer a file of the user's, such as tokenize.py, to a library

# die MESSAGE...
# Print an error and end the recipe.
die() {
    printf 'error: %s\n' "$*" >&2
    exit 1
}

# Set $PYTHON to the interpreter of the mnzh on the PATH or, if there is none, of the one that the Makefile installs.
find_python() {
    local mnzh
    if ! command -v mnzh >/dev/null; then
        PATH="$REPOSITORY/.venv/bin:$PATH"
    fi
    mnzh=$(command -v mnzh) || die "mnzh is not installed. Run 'make install', or activate its environment."
    if [[ -L $mnzh ]]; then # pipx and uv tool link to mnzh alone, and fairseq's commands lie beside the real one
        mnzh=$(readlink -f "$mnzh")
        PATH="$(dirname "$mnzh"):$PATH"
    fi
    PYTHON=$(dirname "$mnzh")/python
}

# mnzh recipe names its own Python, and puts its commands first on the PATH.
if [[ -n ${MNZH_PYTHON-} ]]; then
    PYTHON=$MNZH_PYTHON
else
    find_python
fi

# typed NAME
# Print the command for a recipe in the form that the user is using: through mnzh, or as a script.
typed() {
    if [[ -z ${MNZH_PYTHON-} ]]; then
        echo "recipes/$1.sh"
    else
        echo "mnzh recipe $1"
    fi
}

# to_array NAME TEXT
# Split TEXT into words at spaces and line ends. Quotes and backslashes hold as in a shell, but nothing is expanded.
to_array() {
    local word split=()
    LC_ALL=C xargs true <<<"$2" &>/dev/null ||
        die "A quotation mark is not closed in: $2"$'\n'"Close it on the same line, or put a backslash before it."
    # printf writes its format even for no words, so it is given a first one, which is then dropped.
    while IFS= read -r -d '' word; do split+=("$word"); done < <(LC_ALL=C xargs printf '%s\0' <<<"first $2")
    eval "$1"'=("${split[@]:1}")'
}

# Print a command as it could be typed.
quoted() {
    local word line=""
    for word in "$@"; do
        if [[ ! $word =~ ^[[:alnum:]_./=,:@%+-]+$ ]]; then
            word=$(printf '%q' "$word")
        fi
        line+="${line:+ }$word"
    done
    printf '%s\n' "$line"
}

# Print a command, then run it.
run() {
    printf '+ %s\n' "$(quoted "$@")" >&2
    "$@"
}

# Run one of fairseq's commands without the routine part of its log.
# Descriptor 3 carries its output past grep, which so reads only its standard error.
quietly() {
    { run "$@" 2>&1 >&3 | { grep --line-buffered -v '| INFO |' || true; } >&2; } 3>&1
}

# step NAME ARGUMENT...
# Run one of the Python scripts in steps/.
step() {
    "$PYTHON" "$RECIPES/steps/$1.py" "${@:2}"
}

# own_folder OUT NAME...
# Keep other commands out of OUT until this script ends, and refuse it if a NAME in it holds anything of the user's.
# The script starts again under a process that holds the lock, and that stops all of its children if it is killed.
own_folder() {
    if [[ ${MNZH_OWNED_FOLDER-} != "$1" ]]; then
        export MNZH_OWNED_FOLDER=$1
        exec "$PYTHON" "$RECIPES/steps/runner.py" own "$@" -- "${RECIPE_COMMAND[@]}"
    fi
}

# stage FOLDER INPUT... -- COMMAND...
# Run the command, unless FOLDER was finished by the same one from the same inputs. Those are files, such as the
# `finished` of an earlier stage, and then options that may name files. A file that does not exist is passed over.
# Bash overlooks failures in a condition, and left of && or ||, so call this as a plain command.
stage() {
    run_stage begin "$@"
}

# cheap_stage FOLDER INPUT... -- COMMAND...
# Run a stage that is made again, and not refused, when its command or its inputs have changed.
cheap_stage() {
    run_stage remake "$@"
}

# The command can see these local variables, so their names are ones that it will not use.
run_stage() {
    local stage_folder=$2 stage_status=0
    step runner "$@" || stage_status=$?
    if ((stage_status == 3)); then return; fi # it is finished
    ((stage_status == 0)) || exit "$stage_status"
    while [[ $1 != -- ]]; do shift; done
    shift
    if [[ $1 == fairseq-train ]]; then # the runner keeps its log, and goes on with a smaller batch if it must
        step runner train "$stage_folder" "$@"
    else
        "$@"
    fi
    cp "$stage_folder/started" "$stage_folder/.finishing"
    mv "$stage_folder/.finishing" "$stage_folder/finished"
}

# has_pairs DATA SPLIT SOURCE TARGET
# Succeed if the prepared folder has pairs of these languages in this split.
has_pairs() {
    local corpus
    for corpus in "$1"/*/; do
        if [[ -f $corpus$2.$3.bin && -f $corpus$2.$4.bin ]]; then return 0; fi
    done
    return 1
}
