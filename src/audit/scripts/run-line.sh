#!/bin/bash
# Usage: FOLDER NAME=VALUE LINE. The line's two outputs are kept in the order in which it printed them.
cd "$1" && exec env "$2" bash -c "$3" 2>&1
