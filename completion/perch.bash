# Completion for bash. perch itself knows the commands, options and events.
# shellcheck shell=bash

_perch() {
  local line=${COMP_LINE:0:COMP_POINT} words
  read -ra words <<<"${line//[\'\"]/}"
  [[ $line != *' ' ]] || words+=('')
  # bash replaces only what follows the word's last colon or equals sign.
  local typed=${words[-1]}
  local kept=${typed%"$2"}
  mapfile -t COMPREPLY < <("${1/#\~/$HOME}" help --complete -- "${words[@]:1}" 2>/dev/null | cut -f 1)
  COMPREPLY=("${COMPREPLY[@]#"$kept"}")
}

complete -o bashdefault -o default -F _perch perch
