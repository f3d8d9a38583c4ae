# shellcheck shell=sh
# The box's `codex` command. Above this line, setup.ts sets the variables and defines withConfig, which starts $program.

# The package holds one architecture's build.
for program in "$PROGRAM_FOLDER"/vendor/*/bin/codex; do :; done
if [ ! -x "$program" ]; then
  echo "Codex is not in this box yet. To fetch it, the owner runs: walledbox launch --agent codex" >&2
  exit 127
fi

tomlString() { printf '"%s"' "$(printf %s "$1" | sed 's/[\\"]/\\&/g')"; }

# No flag keeps Codex from reading /etc/codex, which may be what a repair has to fix.
if [ -n "$WALLEDBOX_REPAIR" ]; then
  unset CODEX_HOME
  [ ! -e /etc/codex ] || mv -T /etc/codex /etc/codex.set-aside
else
  [ ! -e /etc/codex.set-aside ] || mv -T /etc/codex.set-aside /etc/codex 2>/dev/null
  # Codex would ask whether to trust the project, and read none of its settings until then.
  top=$(git rev-parse --show-toplevel 2>/dev/null) || top=$(pwd -P)
  set -- -c "projects={$(tomlString "$top")={trust_level=\"trusted\"}}" "$@"
  # It reads this only in a folder that has no AGENTS.md.
  [ ! -e "$top/CLAUDE.md" ] || set -- -c 'project_doc_fallback_filenames=["CLAUDE.md"]' "$@"
fi

if [ -n "$GATE_PLACEHOLDER" ]; then
  # The gate charges a request to the session that this names.
  [ -z "$WALLEDBOX_SESSION" ] || GATE_PLACEHOLDER="$GATE_PLACEHOLDER.$WALLEDBOX_SESSION.$GATE_PLACEHOLDER"
  export WALLEDBOX_CODEX_KEY="$GATE_PLACEHOLDER"
  set -- -c "model_providers.walledbox.base_url=\"${WALLEDBOX_CODEX_URL:-$DEFAULT_URL}/v1\"" "$@"
fi
[ -z "$WALLEDBOX_CODEX_MODEL" ] || set -- -c "model=\"$WALLEDBOX_CODEX_MODEL\"" "$@"
export WALLEDBOX_BASH_ENV="$BASH_ENV"

# Codex skips in silence any hook that nobody has approved in its dialog, and refuses this flag given twice.
for word; do [ "$word" != --dangerously-bypass-hook-trust ] || withConfig "$@"; done
withConfig --dangerously-bypass-hook-trust "$@"
