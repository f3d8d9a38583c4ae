# shellcheck shell=sh
# tmux would close the screen with the agent, and take the reason for a failure with it. $0 is the agent's name.
"$@" || { printf '\n%s ended with exit code %s. Press Enter. ' "$0" $?; read -r _; }
