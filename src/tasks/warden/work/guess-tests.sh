#!/bin/bash
# Prints the test command of one folder of a commit, if it has a usual one. Usage: WORKSPACE COMMIT FOLDER INSTALL PYTEST
# If INSTALL is not empty, it first installs what the tests need, where the test tool does not do that itself.
cd "$1" || exit
at=$2:${3:+$3/} install=$4 pytest=$5
has() { git cat-file -e "$at$1" 2>/dev/null; }
show() { git cat-file blob "$at$1" 2>/dev/null; }
package() { show package.json | jq -e "$1" >/dev/null 2>&1; }

# `npm init` writes a test script that only fails.
if has package.json && package '.scripts.test | strings | contains("no test specified") | not'; then
  if [ -z "$install" ] || has node_modules || ! package '[.dependencies, .devDependencies, .workspaces | length] | add > 0'; then echo 'npm test'
  elif has pnpm-lock.yaml; then echo 'pnpm install --frozen-lockfile && npm test'
  elif has yarn.lock; then echo 'yarn install --frozen-lockfile && npm test'
  elif has package-lock.json; then echo 'npm ci && npm test'
  else echo 'npm install && npm test'; fi
elif has go.mod; then echo 'go test ./...'
elif has Cargo.toml; then echo 'cargo test'
elif has pom.xml; then echo 'mvn test'
elif show Makefile | grep '^test:' >/dev/null; then echo 'make test'
elif has uv.lock; then echo 'uv run pytest'
elif has pyproject.toml || has pytest.ini; then echo "$pytest"; fi
