#!/bin/bash
# Usage: WORKSPACE COMMIT:FILE FIRST,LAST
git -C "$1" cat-file blob "$2" | sed -n "$3p"
