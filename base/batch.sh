#!/bin/bash
# The body of a batch job that runs one command, and leaves its times and status in STEM.end.
# Arguments: STEM FOLDER INPUT OUTPUT ERRORS LIMIT GRACE [NAME=VALUE]... COMMAND...
stem=$1 folder=$2 input=$3 output=$4 errors=$5 limit=$6 grace=$7
shift 7

printf %s "${SLURM_JOB_PARTITION-}" >"$stem.started" || exit
cd "$folder" || exit
: >"$output" 2>"$errors"
TIMEFORMAT='%3R %3U %3S'
{
    time timeout --kill-after="$grace" "$limit" env -- "$@" <"$input" >>"$output" 2>>"$errors"
} 2>"$stem.time"
status=$?
echo "$status $(tail -n 1 "$stem.time" | tr , .)" >"$stem.ending" && mv "$stem.ending" "$stem.end"
exit "$status"
