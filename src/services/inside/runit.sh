# shellcheck shell=sh disable=SC2154 # scripts.ts puts the variables first. runsv runs each file in its own folder.
case $file in
  # What is left when the main process ends, or when its supervisor was killed, would hold the next one's port.
  end-leftovers)
    read -r group 2>/dev/null <"$groupFile" || exit 0
    [ "${1-}" = signalled ] || kill -s "$stopSignal" -- "-$group" 2>/dev/null
    tenths=$((stopSeconds * 10))
    while kill -s 0 -- "-$group" 2>/dev/null && [ $((tenths -= 1)) -ge 0 ]; do sleep 0.1; done
    kill -s KILL -- "-$group" 2>/dev/null
    rm -f "$groupFile" ;;
  run)
    exec 2>&1
    ./end-leftovers
    rm -f signalled
    echo $$ >"$groupFile"
    enter
    account=$(getent passwd "$user") || { echo "walledbox: there is no user $user"; exit 1; }
    HOME=$(echo "$account" | cut -d: -f6)
    export USER="$user" LOGNAME="$user" HOME
    cd "$cwd" || exit
    exec chpst -P setpriv --reuid "$user" --regid "$(id -g "$user")" --init-groups env -- "$@" ;;
  finish)
    if [ "$1" = -1 ]; then echo "walledbox: ended by signal $(($2 & 127))"; else echo "walledbox: ended with code $1"; fi
    ./end-leftovers "$(ls signalled 2>/dev/null)" ;;
  # In place of runsv's own TERM. The whole group gets it, since a wrapper such as npm may not pass it on.
  control/t) read -r group <"$groupFile" && kill -s "$stopSignal" -- "-$group" && : >signalled ;;
  log/run)
    echo $PPID >"../$pidFile"
    mkdir -p "$logs" && printf 's1000000\nn4\n' >"$logs/config"
    # With nowhere to keep it, the output is dropped: a full pipe would stop the service.
    [ -s "$logs/config" ] || exec cat >/dev/null
    exec svlogd -tt "$logs" ;;
esac
