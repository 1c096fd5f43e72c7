#!/usr/bin/env bash
# Reduces LLVM findings with ehfuzz and with llvm-reduce, and prints a row of a table for each.
#   compare-reducers.sh FINDING_FOLDER...
# The folders must not be reduced yet, and are not changed. CAP is llvm-reduce's limit in seconds of
# processor time; CAP=0 leaves it out. Needs Linux and jq.
set -euo pipefail

export EHFUZZ=${EHFUZZ:-ehfuzz} CAP=${CAP:-120}
llvm_reduce=${LLVM_REDUCE:-llvm-reduce-22}

# Prints the number of instructions in the file if it fails with the signature of $RECORD.
size_if_same_fault() {
  local options
  mapfile -t options < <(jq -r '"--subject=\(.subject.spec)", "--entry=\(.entries[])",
    (.original.failure.pipeline | "--passes=\(.passes | join(","))", "--llc-flags=\(.flags | join(" "))")' "$RECORD")
  # jq would round the seed.
  options+=("--seed=$(sed -n 's/^  "seed": \([0-9]*\),$/\1/p' "$RECORD")")
  grep -q '"audit": true' "$RECORD" && options+=(--audit)
  { "$EHFUZZ" diff "$1" "${options[@]}" --no-known --json 2>/dev/null || true; } |
    jq -es --arg id "$ID" '[.[].findings[] | select(.id == $id)][0].instructions.original'
}

# llvm-reduce calls this script as its test. It saves after each pass, so it may be ended here.
if [ "${1:-}" = --interesting ]; then
  read -ra stat <"/proc/$PPID/stat"
  if ((stat[13] + stat[14] + stat[15] + stat[16] >= CAP * $(getconf CLK_TCK))); then
    kill -KILL "$PPID"
    exit 1
  fi
  size_if_same_fault "$2" >/dev/null
  exit
fi

: "${1:?usage: compare-reducers.sh FINDING_FOLDER...}"
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

# Runs a command, and prints the processor time of it and its children.
seconds() {
  local TIMEFORMAT='%U %S'
  { time "$@" >"$work/log" 2>&1 || true; } 2>&1 | awk 'END { printf "%.0f", $1 + $2 }'
}

echo '| fault | seed, program | instructions | ehfuzz | seconds | llvm-reduce | seconds |'
echo '|---|---|--:|--:|--:|--:|--:|'
for folder; do
  rm -rf "$work/replayed" "$work/finding" "$work/reduced.ll"
  cp -r "$folder" "$work/finding"
  export RECORD=$folder/finding.json ID
  our_time=$(seconds "$EHFUZZ" reduce "$work/finding")
  ours=$(jq -r '.reduced.instructions // "failed"' "$work/finding/finding.json")

  theirs=- their_time=-
  if ((CAP > 0)); then
    # LLVM cannot read `unwinds to`, so llvm-reduce gets the program as LLVM got it.
    "$EHFUZZ" replay "$folder" --no-known --out "$work/replayed" >/dev/null || true
    input=$(echo "$work"/replayed/findings/*/input.ll)
    ID=$(basename "$(dirname "$input")")
    cp "$input" "$work/reduced.ll"
    their_time=$(seconds "$llvm_reduce" --test "$(realpath "$0")" --test-arg=--interesting "$input" -o "$work/reduced.ll")
    theirs=$(size_if_same_fault "$work/reduced.ll") || theirs=failed
    ((their_time < CAP)) || their_time=stopped
  fi
  before=$(jq -r '"\(.origin.seed), \(.origin.index) | \(.original.instructions)"' "$RECORD")
  echo "| \`$(basename "$folder")\` | $before | $ours | $our_time | $theirs | $their_time |"
done
