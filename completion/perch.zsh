#compdef perch
# Completion for zsh. perch itself knows the commands, options and events.

local -a offers
offers=(${(f)"$(${~words[1]} help --complete -- "${(@Q)words[2,CURRENT-1]}" "${(Q)PREFIX}" 2>/dev/null)"})
offers=(${${offers//:/\\:}/$'\t'/:})
_describe perch offers || _files
