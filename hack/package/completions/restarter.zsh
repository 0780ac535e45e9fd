#compdef restarter
_arguments -S '(- *)--help[show the help]' '(- *)--version[show the version]' '*::command:_normal'
