# restarter's arguments are a command line.
complete -F _command restarter
