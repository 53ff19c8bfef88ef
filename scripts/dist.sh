#!/usr/bin/env bash
# Packs bin/graphferry, its shell completions and the manual into dist/.
set -euo pipefail
cd "$(dirname "$0")/.."

name="graphferry-$1-$(go env GOOS)-$(go env GOARCH)"
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT

mkdir -p dist "$stage/$name/completions"
cp -r bin/graphferry README.md CHANGELOG.md LICENSE docs "$stage/$name"
for shell in bash zsh fish; do
  bin/graphferry completion $shell >"$stage/$name/completions/graphferry.$shell"
done
tar -czf "dist/$name.tar.gz" -C "$stage" "$name"
echo "dist/$name.tar.gz"
