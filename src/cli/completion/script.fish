# Completion for projectrun. In ~/.config/fish/config.fish: projectrun completion fish | source

function __projectrun_complete
    set -l line (commandline --current-process --cut-at-cursor | string collect)
    set -l answer (command projectrun __complete -- "$line" </dev/null 2>/dev/null)
    set -l word (commandline --current-token --cut-at-cursor)
    set -l flag (string match --regex -- '^--[^=]+=' "$word")
    set -l candidates $answer[2..]
    if test "$answer[1]" = files
        set candidates (__fish_complete_path (string replace --regex -- '^--[^=]+=' '' "$word"))
    end
    string join \n -- "$flag"$candidates
end

complete --command projectrun --erase
complete --command projectrun --no-files --arguments '(__projectrun_complete)'
