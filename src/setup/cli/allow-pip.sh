#!/bin/sh
# Lets root install with pip, which Debian forbids in order to protect a system that here can be rebuilt.
# Every other config file of pip's outranks this one.
file=/etc/xdg/pip/pip.conf
[ ! -e $file ] || exit 0
mkdir -p ${file%/*}
printf '[global]\nbreak-system-packages = true\nroot-user-action = ignore\n' >$file
