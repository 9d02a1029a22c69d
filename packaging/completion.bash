# Bash completion for sounder. The words come from its own help.
# shellcheck shell=bash

_sounder_rows() {
    sed -n "/^$1:\$/,/^\$/s/^  \([a-z]\+\) .*/\1/p"
}

# Where it offers nothing, bash offers files.
_sounder() {
    local sounder=${1/#\~/$HOME} word=$2 before=$3 help words='' i
    COMPREPLY=()
    for ((i = 2; i < COMP_CWORD; i++)); do
        [[ ${COMP_WORDS[i]} == -- ]] || continue
        if declare -F _command_offset >/dev/null; then
            _command_offset $((i + 1))
        elif ((i + 1 == COMP_CWORD)); then
            mapfile -t COMPREPLY < <(compgen -c -- "$word")
        fi
        return 0
    done
    [[ $before == = ]] && before=${COMP_WORDS[COMP_CWORD - 2]}
    if ((COMP_CWORD == 1)); then
        words="$("$sounder" --help | _sounder_rows Commands) --help --version"
    elif help=$("$sounder" "${COMP_WORDS[1]}" --help 2>/dev/null); then
        case $before in
        --strategy) words=$(_sounder_rows Strategies <<<"$help") ;;
        --format) words='text json html csv gcc sarif png xhtml dot metis' ;;
        --method) words='model random exhaustive' ;;
        --objective) words='time core-seconds' ;;
        *) [[ $word == -* ]] && words=$(sed -n 's/^  \(-., \|    \)\?\(--[a-z0-9-]*\).*/\2/p' <<<"$help") ;;
        esac
    fi
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}

complete -o default -F _sounder sounder
