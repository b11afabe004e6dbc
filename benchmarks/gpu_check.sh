#!/usr/bin/env bash
set -euo pipefail

usage() {
    cat <<'END'
Run the GPU tests on this machine's card, and then time training and translating beside stock fairseq.
It keeps to eight minutes, and needs no network. The `python` on the PATH needs this package, pytest, pytest-xdist,
hypothesis and psutil.

usage: benchmarks/gpu_check.sh [--out DIR] [--simulated]

  --out DIR      gets tests.txt, speed.txt and the benchmark's files (default: run/gpu-check)
  --simulated    try this script on a machine with no GPU, at a tiny size. Its timings mean nothing
END
}

out=run/gpu-check simulated=no
while (($#)); do
    case $1 in
    --out) out=${2:?--out needs a folder} && shift ;;
    --simulated) simulated=yes ;;
    -h | --help) usage && exit ;;
    *) usage >&2 && exit 1 ;;
    esac
    shift
done

repository=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
command -v mnzh >/dev/null || PATH="$repository/.venv/bin:$PATH"
export PYTHONUNBUFFERED=1 HF_HUB_OFFLINE=1
all_seconds=470 test_seconds=270 # the timings need the rest for at least one round
selection=(-m real_gpu) speed=(python "$repository/benchmarks/gpu_speed.py" --out "$out/speed")

if [[ $simulated == yes ]]; then
    selection+=(-k both_searches)
    speed=(env "SIMULATED_GPU={}" "PYTHONPATH=$repository/tests/support/simulated_gpu/startup:$repository/tests/support" "${speed[@]}")
    speed+=(--pairs 400 --arch transformer_xl_tiny --max-tokens 300 --updates 5)
elif ! python -c 'import sys, torch; sys.exit(not torch.cuda.is_available())'; then
    echo "error: torch sees no GPU here. Run this on a machine with one, or give --simulated." >&2
    exit 1
fi

mkdir -p "$out"
"${speed[@]}" --only-prepare &
preparing=$!

tests=passed
timeout --signal INT --kill-after 10 "$test_seconds" python -m pytest --rootdir "$repository" \
    "$repository/tests/commands/on_a_gpu" "${selection[@]}" --numprocesses auto --maxprocesses 12 --dist worksteal \
    --tb short --durations 5 2>&1 | tee "$out/tests.txt" || tests="FAILED, or ran out of time"
wait "$preparing"

timings=passed left=$((all_seconds - SECONDS))
timeout "$left" "${speed[@]}" --seconds "$((left - 10))" 2>&1 | tee "$out/speed.txt" || timings="FAILED, or ran out of time"

echo "After $SECONDS seconds. Tests: $tests. Timings: $timings."
[[ $tests == passed && $timings == passed ]]
