#!/bin/sh
set -eu
export DEBIAN_FRONTEND=noninteractive

# Nothing starts a package's service in a container, during the build or after it.
printf '#!/bin/sh\nexit 101\n' >/usr/sbin/policy-rc.d
chmod +x /usr/sbin/policy-rc.d

# The build is tried once, so apt retries its own downloads. A failed build is thrown away, so dpkg need not sync.
apt-get -o Acquire::Retries=3 -o APT::Update::Error-Mode=any update
apt-get -o Acquire::Retries=3 -o Dpkg::Use-Pty=0 -o Dpkg::Options::=--force-unsafe-io \
  install -y --no-install-recommends "$@"
apt-get clean
rm -rf /var/lib/apt/lists/*
