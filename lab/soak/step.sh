#!/bin/bash
# A task's set-up command or its check. If the soak has asked for this step, it stays here for the fault to find it.
if mv "/srv/hold-$1" "/srv/held-$1" 2>/dev/null; then sleep 300; fi
[ "$1" != check ] || node --check server.js
