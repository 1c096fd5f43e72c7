#!/usr/bin/env bash
# Prints the folder that holds the seeds of a fuzz target.
case ${1:?usage: seeds.sh TARGET} in
  parser) echo corpus/ir ;;
  objects) echo corpus/seeds/objects ;;
  *) echo corpus/seeds/generator ;;
esac
