#!/usr/bin/env bash
# Installs what is missing for the given purposes (build, demo, dist, amd64, arm64, short, test) on Debian or
# Ubuntu. Elsewhere it says what is missing, and fails.
set -euo pipefail
cd "$(dirname "$0")/.."

cache="${XDG_CACHE_HOME:-$HOME/.cache}/graphferry"
export PATH="$cache/go/bin:$PATH"
packages=()
missing=()

has() { command -v "$1" >/dev/null; }

has_header() { echo "#include <$1>" | cc -E - >/dev/null; }

has_driver() { odbcinst -q -d | grep -xF "[$1]"; }

# need WHAT PACKAGES CHECK...: unless the check passes, WHAT is missing, and those Debian packages bring it.
need() {
  local what=$1 names=$2
  shift 2
  if ! "$@" >/dev/null 2>&1; then
    missing+=("$what")
    # shellcheck disable=SC2206 # one word a package
    packages+=($names)
  fi
}

give_up() {
  echo "graphferry needs these, and cannot install them here:" >&2
  printf '  - %s\n' "$@" >&2
  exit 1
}

apt_get() {
  local as_root=()
  [ "$(id -u)" = 0 ] || as_root=(sudo)
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq "$@"
}

can_apt() { has apt-get && { [ "$(id -u)" = 0 ] || has sudo; }; }

install_packages() {
  [ ${#packages[@]} -gt 0 ] || return 0
  can_apt || give_up "${missing[@]}"
  echo "Installing ${packages[*]}"
  apt_get update
  apt_get install -y --no-install-recommends "${packages[@]}" >/dev/null
}

has_java() {
  local release
  for release in "${JAVA_HOME:-}/release" "$cache"/java/lib/jvm/release /usr/lib/jvm/*/release /Library/Java/JavaVirtualMachines/*/Contents/Home/release; do
    [ "$(sed -n 's/^JAVA_VERSION="\([0-9]*\).*/\1/p' "$release" 2>/dev/null)" -ge "$1" ] 2>/dev/null && return
  done
  return 1
}

# java VERSION: from the distribution, or for Debian 12, which stops at 17, from conda-forge or Adoptium.
java() {
  has_java "$1" && return
  local package="openjdk-$1-jre-headless"
  can_apt || give_up "Java $1 or later"
  apt_get update
  apt-cache show "$package" >/dev/null 2>&1 || package=openjdk-21-jre-headless
  echo "Installing Java"
  if apt-cache show "$package" >/dev/null 2>&1; then
    apt_get install -y --no-install-recommends "$package" >/dev/null
  elif has micromamba; then
    micromamba create -q -y -p "$cache/java" -c conda-forge openjdk=21
  else
    unpack "https://api.adoptium.net/v3/binary/latest/21/ga/linux/$(uname -m | sed s/x86_64/x64/)/jre/hotspot/normal/eclipse" "$cache/java/lib/jvm"
  fi
  has_java "$1" || give_up "Java $1 or later"
}

# go_toolchain: any Go from 1.21 on fetches the version that go.mod asks for, unless it is told not to.
go_toolchain() {
  go list -m >/dev/null 2>&1 && return
  local version
  version=$(sed -n 's/^go //p' go.mod)
  can_apt || give_up "Go $version or later"
  echo "Installing Go $version in $cache/go"
  unpack "https://go.dev/dl/go$version.linux-$(dpkg --print-architecture).tar.gz" "$cache/go"
}

# temporal_server: Temporal's command line, which has a server in it. Debian has no package of it.
temporal_server() {
  if has temporal || [ -x "$cache/temporal/bin/temporal" ]; then return; fi
  echo "Installing Temporal in $cache/temporal"
  has micromamba && micromamba create -q -y -p "$cache/temporal" -c conda-forge temporalio-cli && return
  # Later releases replace a module in their go.mod, which go install refuses.
  GOBIN="$cache/temporal/bin" go install github.com/temporalio/cli/cmd/temporal@v1.5.1
}

# conda_server NAME PACKAGES...: a server that Debian has no package of. Without micromamba, its tests are skipped.
conda_server() {
  local home="$cache/$1"
  [ "$(id -u)" != 0 ] || home="/var/cache/graphferry/$1" # PostgreSQL will not run as root, and must reach its files
  shift
  if [ -d "$home/bin" ] || ! has micromamba; then return; fi
  echo "Installing $* in $home"
  micromamba create -q -y -p "$home" -c conda-forge "$@"
}

unpack() {
  if ! has curl; then
    apt_get update
    apt_get install -y --no-install-recommends curl ca-certificates >/dev/null
  fi
  mkdir -p "$2"
  curl -fsSL "$1" | tar -xz --strip-components=1 -C "$2" || give_up "the download $1"
}

for purpose in "$@"; do
  case $purpose in
  build)
    need "a C++ compiler" g++ has c++
    need "unixODBC's headers" unixodbc-dev has_header sqlext.h
    ;;
  demo)
    java 17
    need "Maven" maven has mvn
    ;;
  dist)
    ! has dpkg || need "Debian's packaging tools" dpkg-dev has dpkg-shlibdeps
    ! has dpkg || need "Python 3 with venv" "python3 python3-venv" python3 -c 'import ensurepip'
    ;;
  amd64 | arm64) # to build for Linux on that processor
    triplet=$(sed 's/amd64/x86_64/; s/arm64/aarch64/' <<<"$purpose")-linux-gnu
    need "a C++ compiler for $purpose" "g++-${triplet/_/-}" has "$triplet-g++"
    ;;
  short) # much of the tests' time is linking DuckDB, which mold halves
    if can_apt && apt-cache show mold >/dev/null 2>&1; then need "the linker mold" mold has mold; fi
    ;;
  test)
    need "Git" git has git
    java 21
    need "PostgreSQL" postgresql compgen -G '/usr/lib/postgresql/*/bin/initdb'
    need "PgBouncer" pgbouncer sh -c 'command -v pgbouncer || test -x /usr/sbin/pgbouncer'
    need "MariaDB" mariadb-server has mariadb-install-db
    need "SQLite's shell" sqlite3 has sqlite3
    need "PostgreSQL's ODBC driver" "odbcinst odbc-postgresql" has_driver "PostgreSQL Unicode"
    need "MariaDB's ODBC driver" "odbcinst odbc-mariadb" has_driver "MariaDB Unicode"
    need "SQLite's ODBC driver" "odbcinst libsqliteodbc" has_driver SQLite3
    need "Chromium" chromium has chromium
    need "Python 3 with venv" "python3 python3-venv" python3 -c 'import ensurepip'
    ;;
  esac
done
install_packages
go_toolchain
case " $* " in *" test "*)
  temporal_server
  conda_server mysql mysql-server mysql-client
  conda_server pgvector postgresql pgvector
  conda_server seaweedfs seaweedfs
  ;;
esac
