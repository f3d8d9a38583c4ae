# shellcheck shell=sh
# The box's `claude` command. setup.ts sets the variables above this line.
if [ -n "$GATE_PLACEHOLDER" ]; then
  # The gate charges a request to the session that this names. Claude Code knows an approved key by its end.
  [ -z "$WALLEDBOX_SESSION" ] || GATE_PLACEHOLDER="$GATE_PLACEHOLDER.$WALLEDBOX_SESSION.$GATE_PLACEHOLDER"
  # The placeholder goes in the variable that matches the real credential's kind.
  unset ANTHROPIC_API_KEY ANTHROPIC_AUTH_TOKEN CLAUDE_CODE_OAUTH_TOKEN
  if [ "$WALLEDBOX_MODEL_LOGIN" = subscription ]; then
    export CLAUDE_CODE_OAUTH_TOKEN="$GATE_PLACEHOLDER"
  else
    export ANTHROPIC_API_KEY="$GATE_PLACEHOLDER"
  fi
fi
eval "$(WALLEDBOX_ROLE=seed NODE_OPTIONS='' NODE_EXTRA_CA_CERTS='' "$WALLEDBOX_NODE" "$WALLEDBOX_MAIN" seed </dev/null)"
exec "$WALLEDBOX_AGENT" "$@"
