#!/usr/bin/env bash
# One campaign in shards under GNU parallel, merged at the end.
#   sharded.sh OUT_DIR SHARDS SEED [OPTION OF ehfuzz run...]
# For several machines that share OUT_DIR, set PARALLEL='--sshlogin one,two --workdir . --jobs 1'.
set -euo pipefail

out=${1:?usage: sharded.sh OUT_DIR SHARDS SEED [OPTION...]}
shards=${2:?}
seed=${3:?}
shift 3
ehfuzz=${EHFUZZ:-ehfuzz}

# A shard with a finding exits with 1, and the merge says so again.
seq "$shards" | parallel --quote --line-buffer \
  "$ehfuzz" run --seed "$seed" --shard "{}/$shards" --out "$out/shard-{}" --resume "$@" >/dev/null || true

folders=()
for shard in $(seq "$shards"); do folders+=("$out/shard-$shard"); done
"$ehfuzz" merge "${folders[@]}" --out "$out/all"
