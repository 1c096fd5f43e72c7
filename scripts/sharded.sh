#!/usr/bin/env bash
# One campaign in shards under GNU parallel, merged at the end. A second call carries it on.
#   sharded.sh OUT_DIR SHARDS SEED [OPTION OF ehfuzz run...]
# For several machines that share OUT_DIR, set PARALLEL='--sshlogin one,two --workdir . --jobs 1'.
set -euo pipefail

out=${1:?usage: sharded.sh OUT_DIR SHARDS SEED [OPTION...]}
shards=${2:?}
seed=${3:?}
shift 3
ehfuzz=${EHFUZZ:-ehfuzz}

# The merge must judge as the shards did.
for_merge=()
previous=
for word in "$@"; do
  case $previous in --known | --max-inconclusive) for_merge+=("$previous" "$word") ;; esac
  case $word in --known=* | --max-inconclusive=* | --no-known | --json) for_merge+=("$word") ;; esac
  previous=$word
done

mkdir -p "$out"
seq "$shards" | parallel --quote --line-buffer --joblog "$out/jobs.log" \
  "$ehfuzz" run --seed "$seed" --shard "{}/$shards" --out "$out/shard-{}" --resume "$@" >/dev/null || true

# The exit codes 1 and 3 are results, which the merge gives again. Any other end is not.
stopped=$(awk -F '\t' 'NR > 1 && ($7 !~ /^[013]$/ || $8 != 0) { printf " %s", $1 }' "$out/jobs.log")
if [ -n "$stopped" ]; then
  echo "These shards stopped early:$stopped. The same call carries them on." >&2
  exit 2
fi

if [ -e "$out/all" ]; then mv --backup=numbered -T "$out/all" "$out/all.old"; fi
folders=()
for shard in $(seq "$shards"); do folders+=("$out/shard-$shard"); done
"$ehfuzz" merge "${folders[@]}" --out "$out/all" "${for_merge[@]}"
