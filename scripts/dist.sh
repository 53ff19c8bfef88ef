#!/usr/bin/env bash
# dist.sh VERSION FOLDER [BUILD FLAGS]: builds the command, and packs it into an archive, a Debian package and a Python wheel.
# It does so for this machine, and then for Linux on each other processor in $ARCHES.
set -euo pipefail
umask 022
cd "$(dirname "$0")/.."
version=$1
mkdir -p "$2"
out=$(cd "$2" && pwd)
shift 2

stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
common=$stage/common
own=$(go env GOARCH)

last_commit() { git log -1 --format="$1" 2>/dev/null; }
SOURCE_DATE_EPOCH=${SOURCE_DATE_EPOCH:-$(last_commit %ct || date +%s)}
export SOURCE_DATE_EPOCH
# GNU's date and BSD's differ.
dated() { LC_ALL=C date -u -d "@$SOURCE_DATE_EPOCH" "$1" 2>/dev/null || LC_ALL=C date -u -r "$SOURCE_DATE_EPOCH" "$1"; }

# for_target COMMAND...: runs a command that must know which processor the packages are for.
for_target() {
  if [ "$arch" = "$own" ]; then "$@"; else scripts/cross.sh "$arch" "$@"; fi
}

# common_files are the same for every processor. They are made with this machine's program, which is built first.
common_files() {
  mkdir -p "$common"/{completions,man}
  go run "$@" ./internal/dev/manual man "$common/man" "$version" "$(dated +%F)"
  for shell in bash zsh fish; do
    "$tree/graphferry" completion $shell >"$common/completions/graphferry.$shell"
  done
  cp -r README.md CHANGELOG.md LICENSE docs examples "$common"
  # Tests, and what a run of the examples leaves, are not for users.
  find "$common/examples" \( -name '*_test.go' -o -name testdata -o -name '*.duckdb*' -o -name '*.password' -o -name '.?*' \) -prune -exec rm -r {} +
}

archive() {
  for_target go build "$@" -ldflags "-s -w -X github.com/graphferry/graphferry/internal/app/cli.version=$version" -o "$tree/graphferry" ./cmd/graphferry
  [ -d "$common" ] || common_files "$@"
  cp -r "$common"/* "$tree"
  for_target scripts/licenses.sh >"$tree/THIRD-PARTY-LICENSES"
  tar -czf "$out/$name.tar.gz" -C "$stage" "$name"
  echo "$out/$name.tar.gz"
}

# A pre-release sorts before its release, later commits after it, and a commit with no tag before any.
debian_version() {
  if [[ $version =~ ^v?[0-9]+\. ]]; then
    sed -E 's/^v//; s/-([0-9]+)-g/+\1.g/; s/-dirty$/+dirty/; s/-/~/; s/-/./g' <<<"$version"
  else
    echo "0~git$(dated +%Y%m%d%H%M).${version//[^[:alnum:]]/.}"
  fi
}

debian() {
  local root=$stage/debian/graphferry maintainer depends package libraries=()
  local share=$root/usr/share doc=$root/usr/share/doc/graphferry
  rm -rf "$root"
  maintainer="${DEBFULLNAME:-$(last_commit %an || id -un)} <${DEBEMAIL:-$(last_commit %ae || echo "$(id -un)@localhost")}>"
  package=$out/graphferry_$(debian_version)_$arch.deb

  install -D "$tree/graphferry" "$root/usr/bin/graphferry"
  install -Dm644 "$tree/completions/graphferry.bash" "$share/bash-completion/completions/graphferry"
  install -Dm644 "$tree/completions/graphferry.zsh" "$share/zsh/vendor-completions/_graphferry"
  install -Dm644 "$tree/completions/graphferry.fish" "$share/fish/vendor_completions.d/graphferry.fish"
  install -Dm644 -t "$share/man/man1" "$tree"/man/*
  install -Dm644 -t "$doc" packaging/copyright "$tree"/{README.md,CHANGELOG.md,THIRD-PARTY-LICENSES}
  cp -r "$tree"/{docs,examples} "$doc"
  printf 'graphferry (%s) unstable; urgency=medium\n\n  * See CHANGELOG.md.\n\n -- %s  %s\n' \
    "$(debian_version)" "$maintainer" "$(dated '+%a, %d %b %Y %T +0000')" >"$doc/changelog"
  gzip -9n "$share"/man/man1/* "$doc/changelog"

  mkdir "$root/DEBIAN"
  touch "$stage/debian/control" # dpkg-shlibdeps wants one
  # The cross compiler's libraries are in packages such as libc6-arm64-cross, but the dependency is on libc6.
  [ "$arch" = "$own" ] || libraries=("-l/usr/$(dpkg-architecture -a"$arch" -qDEB_HOST_GNU_TYPE 2>/dev/null)/lib")
  depends=$(for_target env -C "$stage" dpkg-shlibdeps "${libraries[@]}" -O "$root/usr/bin/graphferry" | sed -E "s/(:$arch|-$arch-cross)//g")
  cat packaging/control - >"$root/DEBIAN/control" <<END
Version: $(debian_version)
Architecture: $arch
Maintainer: $maintainer
Installed-Size: $(du -sk --apparent-size "$root/usr" | cut -f1)
Depends: ${depends#shlibs:Depends=}, libodbc2 | libodbc1
END
  (cd "$root" && find usr -type f -print0 | sort -z | xargs -0 md5sum >DEBIAN/md5sums)
  dpkg-deb --root-owner-group -Zgzip -z6 --build "$root" "$package" >/dev/null
  echo "$package"
}

wheel() {
  local python
  python=$(go run "$@" ./internal/dev/venv)
  for_target bash -c 'cd python && exec env "$@"' - PYTHONDONTWRITEBYTECODE=1 GRAPHFERRY_WHEEL_FROM="$tree" GRAPHFERRY_WHEEL_VERSION="$version" \
    "$python" -m hatchling build -t wheel -d "$out"
}

arches=("$own")
for arch in ${ARCHES:-}; do
  [ "$arch" = "$own" ] || arches+=("$arch")
done
for arch in "${arches[@]}"; do
  name="graphferry-$version-$(go env GOOS)-$arch"
  tree=$stage/$name
  archive "$@"
  if python3 -c 'import ensurepip, tomllib' 2>/dev/null; then
    wheel "$@"
  else
    echo "No wheel was made: that takes Python 3.11 or later, with venv." >&2
  fi
  if command -v dpkg-shlibdeps >/dev/null; then
    debian
  else
    echo "No Debian package was made: that takes dpkg-dev." >&2
  fi
done
