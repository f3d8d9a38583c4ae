#!/bin/bash
# Usage: FOLDER LINE. The line's two outputs are kept in the order in which it printed them.
exec </dev/null 2>&1
cd "$1" && CI=true exec bash -c "$2"
