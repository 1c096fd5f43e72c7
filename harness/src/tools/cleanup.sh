#!/bin/sh
# Clears up after a process that has ended, however it ended. Each line of standard input lists the
# process groups that it is running.
#   cleanup.sh VARIABLE=VALUE START_OF_FOLDER_NAMES
trap '' HUP INT TERM
groups=
while read -r line; do groups=$line; done

for group in $groups; do kill -s KILL -- "-$group"; done
# A compiler may have left its group, as `timeout` does, but it keeps its environment.
command -p grep -lszxF "$1" /proc/[0-9]*/environ | while IFS=/ read -r _ _ process _; do
  kill -s KILL "$process"
done
command -p rm -rf -- "${2:?}"*
