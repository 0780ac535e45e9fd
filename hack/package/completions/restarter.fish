complete -c restarter -n __fish_is_first_arg -l help -d 'Show the help'
complete -c restarter -n __fish_is_first_arg -l version -d 'Show the version'
complete -c restarter -x -a '(__fish_complete_subcommand)'
