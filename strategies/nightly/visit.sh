#!/bin/bash
# Searches one application so many times. STEM.stage says what is under way, and the files of run N
# are STEM.N.json, .out and .err. The other steps write to STEM.step.
# Arguments: STEM RUNS MODULES BUILD PREPARE VALIDATE COMMAND SEARCH...
stem=$1 runs=$2 modules=$3 build=$4 prepare=$5 validate=$6 command=$7
shift 7

step() {
    [ -n "$2" ] || return 0
    echo "$1" >"$stem.stage"
    sh -ec "$2" >"$stem.step" 2>&1 || exit
}

if [ -n "$modules" ]; then
    echo modules >"$stem.stage"
    # Neither cron nor systemd gives a login shell, which defines the function.
    # shellcheck disable=SC1091
    type module >/dev/null 2>&1 || . /etc/profile
    # shellcheck disable=SC2086
    module load $modules >"$stem.step" 2>&1 || exit
fi
step build "$build"
for ((run = 1; run <= runs; run++)); do
    step prepare "$prepare"
    echo "$run" >"$stem.stage"
    "$@" --json "${stem//%/%%}.$run.json" -- sh -ec "$command" \
        >"$stem.$run.out" 2>"$stem.$run.err" || exit
    SOUNDER_OUTPUT=$stem.$run.out step validate "$validate" <"$stem.$run.out"
done
