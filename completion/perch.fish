# Completion for fish. perch itself knows the commands, options and events.

function __perch_offers
    set -l words (commandline -opc)
    set -l typed (commandline -ct)
    command $words[1] help --complete -- $words[2..] "$typed" 2>/dev/null
end

complete -c perch -f -n 'count (__perch_offers) >/dev/null' -a '(__perch_offers)'
