# shellcheck shell=sh
# When memory runs out, the kernel should kill the command rather than the agent.
{ echo 500 >/proc/self/oom_score_adj; } 2>/dev/null || true
# A project's settings can replace PATH with one that was written for another machine.
case ":$PATH:" in *":$WALLEDBOX_BIN:"*) ;; *) export PATH="$PATH:$WALLEDBOX_PATH" ;; esac
