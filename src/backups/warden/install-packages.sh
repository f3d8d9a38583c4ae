#!/bin/sh
# Installs the packages that are named on standard input, and says of each whether the box now has it.
exec 9>/run/walledbox-packages.lock
flock 9
# apt's note of which packages came only as dependencies is on /var, and outlives the system.
automatic=$(awk '$1 == "Package:" { name = $2 } $0 == "Auto-Installed: 1" { print name }' /var/lib/apt/extended_states)
# shellcheck disable=SC2046 # One word to a package.
set -- $(grep -vxF -e "$automatic")
[ $# -gt 0 ] || exit 0
install() { apt-get install -y -o DPkg::Lock::Timeout=600 -o Dpkg::Options::=--force-confold --no-install-recommends "$@"; }
{
  dpkg --configure -a
  apt-get update
  # One package that is gone from Debian must not keep the others out.
  install "$@" || for name; do install "$name"; done
} >&2
for name; do
  dpkg-query --show --showformat='${db:Status-Status}' "$name" 2>/dev/null | grep -q ^installed && echo "has $name" || echo "lacks $name"
done
