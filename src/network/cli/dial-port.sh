#!/bin/sh
# Connects standard input and output to port $1, on whichever address the server listens.
# It connects from the box's own address, $2, so that no server mistakes it for a local user.
listening=$(ss -Hltn "sport = :$1" | awk '{ print $4 }')
case $listening in
  *127.0.0.1:* | *0.0.0.0:* | *'*:'* | *'[::]:'*) to=TCP4:127.0.0.1:$1,bind=$2 ;;
  *'[::1]:'*) to="TCP6:[::1]:$1$(ip -6 -o address show eth0 scope global | awk -F '[ /]+' '{ printf ",bind=[%s]", $4; exit }')" ;;
  '') echo "Nothing listens on port $1 in the box." >&2; exit 1 ;;
  *) to=TCP:$(echo "$listening" | head -n 1) ;;
esac
exec socat -t 30 - "$to"
