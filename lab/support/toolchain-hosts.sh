#!/bin/bash
# Fills ./hosts with a folder for each download host. Arguments: the versions of Node, Python and uv.
node=$1 python=$2 uv=$3

fetch() {
  micromamba create --yes --quiet --root-prefix "$PWD/root" --prefix "$PWD/$1" --override-channels --channel conda-forge "${@:2}"
}

# FOLDER FILE. The archive has that one folder at its top.
pack() {
  mkdir -p "${2%/*}"
  tar -c --exclude="$1/include" --exclude="$1/share" "$1" | gzip -1 >"$2"
}

name=node-v$node-linux-x64 folder=hosts/nodejs.org/dist/v$node
fetch "$name" "nodejs=$node"
pack "$name" "$folder/$name.tar.gz"
(cd "$folder" && sha256sum "$name.tar.gz" >SHASUMS256.txt)
echo "[{\"version\": \"v$node\", \"date\": \"2026-01-01\", \"files\": [\"linux-x64\"]}]" >"$folder/../index.json"

name=cpython-$python+20260101-x86_64-unknown-linux-gnu-install_only_stripped.tar.gz
fetch python "python=$python"
pack python "hosts/github.com/astral-sh/python-build-standalone/releases/download/20260101/$name"
mkdir -p hosts/mise-versions.jdx.dev/tools
echo "$name" | gzip >hosts/mise-versions.jdx.dev/tools/python-precompiled-x86_64-unknown-linux-gnu.gz

name=uv-x86_64-unknown-linux-musl folder=github.com/astral-sh/uv/releases/download/$uv
fetch uv --no-deps "uv=$uv"
mv uv/bin "$name"
pack "$name" "hosts/$folder/$name.tar.gz"
(cd "hosts/$folder" && sha256sum "$name.tar.gz" >"$name.tar.gz.sha256")
asset() { echo "{\"name\": \"$1\", \"url\": \"https://$folder/$1\", \"browser_download_url\": \"https://$folder/$1\"}"; }
releases=hosts/api.github.com/repos/astral-sh/uv/releases
mkdir -p "$releases/tags"
echo "{\"tag_name\": \"$uv\", \"draft\": false, \"prerelease\": false, \"created_at\": \"2026-01-01T00:00:00Z\",
  \"assets\": [$(asset "$name.tar.gz"), $(asset "$name.tar.gz.sha256")]}" | tee "$releases/latest" >"$releases/tags/$uv"

# This one is no real program: it shows only that npm installs the package manager that a project names.
mkdir -p package hosts/npm
manifest='"name": "pnpm", "version": "9.1.0", "bin": {"pnpm": "pnpm.sh"}'
echo "{$manifest}" >package/package.json
printf '#!/bin/sh\necho stand-in for pnpm\n' >package/pnpm.sh
pack package hosts/npm/pnpm.tgz
echo "{\"name\": \"pnpm\", \"dist-tags\": {\"latest\": \"9.1.0\"},
  \"versions\": {\"9.1.0\": {$manifest, \"dist\": {\"tarball\": \"https://web.test/files/npm/pnpm.tgz\"}}}}" >hosts/npm/pnpm
