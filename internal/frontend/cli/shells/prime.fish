# Completion for prime. Load it with: prime completion fish | source
function __prime_complete
    set -l words (commandline -opc)
    set -l current (commandline -ct)
    set -l candidates ($words[1] __complete -- $words[2..] "$current" 2>/dev/null)
    if test "$candidates" = :files
        __fish_complete_path "$current"
    else
        string join \n -- $candidates
    end
end
complete -c prime -f -a '(__prime_complete)'
