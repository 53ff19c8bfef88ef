#!/usr/bin/env bash
# Prints the licences and notices of all that the command links statically.
set -euo pipefail
shopt -s nullglob nocaseglob
cd "$(dirname "$0")/.."

section() {
  printf '\n======== %s ========\n\n' "$1"
  cat "$2"
}

echo "graphferry holds the following software of others."
section "Go $(go env GOVERSION)" "$(go env GOROOT)/LICENSE"

declare -A printed
# A package may have a licence of its own, so each folder up to its module's is looked at.
while IFS=$'\t' read -r module root dir; do
  licensed=
  while :; do
    for file in "$dir"/{licen[cs]e,unlicen[s]e,copyin[g],notic[e],patent[s]}*; do
      [[ -f $file && $file != *.go ]] || continue
      licensed=yes
      [ -n "${printed[$file]:-}" ] || section "$module: ${file#"$root"/}" "$file"
      printed[$file]=yes
    done
    [ "$dir" != "$root" ] || break
    dir=${dir%/*}
  done
  [ -z "$licensed" ] || continue
  note=packaging/$(basename "${module% *}").txt
  [ -f "$note" ] || { echo "$module has no licence file: find out its terms, and write them in $note" >&2 && exit 1; }
  section "$module: no licence file" "$note"
done <<<"$(go list -deps -f $'{{with .Module}}{{if not .Main}}{{.Path}} {{.Version}}\t{{.Dir}}\t{{$.Dir}}{{end}}{{end}}' ./cmd/graphferry | sort)"

section "within DuckDB" packaging/duckdb-licenses.txt
