#!/bin/bash
cd "$1" || exit
commit=$2
has() { git cat-file -e "$commit:$1" 2>/dev/null; }
if has package.json && git show "$commit:package.json" | jq -e .scripts.test >/dev/null; then echo 'npm test'
elif has go.mod; then echo 'go test ./...'
elif has Cargo.toml; then echo 'cargo test'
elif has pom.xml; then echo 'mvn test'
elif has Makefile && git grep -q '^test:' "$commit" -- Makefile; then echo 'make test'
elif has pyproject.toml || has pytest.ini; then echo 'python3 -m pytest'; fi
