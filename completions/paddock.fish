# fish completion for paddock, which itself says what fits: see src/cli/complete.h.

function __paddock_ask
    set -l words (commandline -opc)
    set -l program (string replace -r '^~/' "$HOME/" -- $words[1])
    set -l typed (commandline -ct)
    command -q $program
    and $program __complete $words[2..] "$typed" 2>/dev/null
end

function __paddock_wants_files
    set -l lines (__paddock_ask)
    test "$lines[1]" = files
end

function __paddock_words
    set -l lines (__paddock_ask)
    set -l option (string match -r -- '^--[^=]+=' (commandline -ct))
    for line in $lines[2..]
        printf '%s%s\n' "$option" $line
    end
    switch "$lines[1]"
        case directories
            __fish_complete_directories
        case programs
            __fish_complete_command
    end
end

complete -c paddock --no-files --arguments '(__paddock_words)'
complete -c paddock --condition __paddock_wants_files --force-files
