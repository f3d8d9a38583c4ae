#!/bin/sh
# Makes a copy of Node and of the init that needs nothing from /usr. It goes on a read-only volume, so that
# walledbox's own commands in the box work whatever the agent installs or removes.
set -eu
copy=/opt/walledbox-runtime
mounted=/walledbox/node
mkdir -p $copy/bin $copy/lib $copy/nodejs

cp /usr/bin/node /usr/bin/catatonit $copy/bin/
ldd /usr/bin/node | grep -o '/[^ ]*' | xargs cp -L -t $copy/lib
loader=$(basename "$(patchelf --print-interpreter /usr/bin/node)")
patchelf --set-interpreter "$mounted/lib/$loader" --force-rpath --set-rpath "$mounted/lib" $copy/bin/node

# Debian's Node reads a few of its built-in modules from fixed paths. The new prefix has the old one's length.
grep -aoE '/usr/share/nodejs/[A-Za-z0-9_./-]+\.js' $copy/lib/libnode.so.* | sort -u | cut -d/ -f5- |
  (cd /usr/share/nodejs && xargs cp -L --parents -t $copy/nodejs)
LC_ALL=C sed -i 's#/usr/share/nodejs/#/walledbox/nodejs/#g' $copy/lib/libnode.so.*
