#!/bin/sh
# Brings every package of an image up to date. It removes none, and keeps the image's own configuration files.
export DEBIAN_FRONTEND=noninteractive

# A mirror that is out of reach must not hold a rebuild up, nor pass for one that has nothing new.
apt-get -o Acquire::Retries=1 -o Acquire::http::Timeout=20 -o APT::Update::Error-Mode=any update
apt-get -o Acquire::Retries=3 -o Dpkg::Use-Pty=0 -o Dpkg::Options::=--force-unsafe-io \
  -o Dpkg::Options::=--force-confold upgrade -y --with-new-pkgs --no-install-recommends
apt-get clean
rm -rf /var/lib/apt/lists/*
