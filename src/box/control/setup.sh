#!/bin/sh
# Sets up a box from within. The arguments are one of these functions and its own.

install_packages() {
  # An install that was cut short keeps apt from working. This fails if another one is under way, which is as well.
  [ -z "$(ls -A /var/lib/dpkg/updates 2>/dev/null)" ] || dpkg --configure -a || true
  for name; do
    shift
    dpkg-query --show --showformat='${db:Status-Status}' "$name" 2>/dev/null | grep -q ^installed || set -- "$@" "$name"
  done
  [ $# -gt 0 ] || exit 0
  apt-get update
  apt-get install -y --fix-broken -o DPkg::Lock::Timeout=600 --no-install-recommends "$@"
}

install_with_docker() {
  command -v docker >/dev/null || set -- "$@" docker-cli docker-buildx
  install_packages "$@"
}

"$@"
