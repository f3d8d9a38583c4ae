#!/bin/sh
# Stops the services, if there are any. Arguments: the folder of their definitions, and the walledbox command.
# The empty line tells the caller that the box answers.
for file in "$1"/*.json; do [ -e "$file" ] && echo && exec "$2" service stop-all; done
exit 0
