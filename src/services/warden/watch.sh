#!/bin/bash
# Starts the services, and ends when one's supervisor has gone or the warden closes the input. It forks nothing while
# it waits. Arguments: the walledbox command, the folder of running services, and the name of a supervisor's pid file.
"$1" service start-all || exit
while read -rt 2 || (($? > 128)); do
  for file in "$2"/*/"$3"; do
    if read -r pid <"$file" && ! kill -0 "$pid"; then exit 0; fi
  done 2>/dev/null
done
