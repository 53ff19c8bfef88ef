#!/usr/bin/env bash
# cross.sh ARCH COMMAND...: runs a command with the variables by which Go builds for Linux on another processor, with Debian's cross compiler.
set -euo pipefail
case $1 in
amd64) triplet=x86_64-linux-gnu ;;
arm64) triplet=aarch64-linux-gnu ;;
*) echo "DuckDB is built for amd64 and arm64, and not for $1" >&2 && exit 1 ;;
esac
export GOARCH=$1 CGO_ENABLED=1 CC=$triplet-gcc CXX=$triplet-g++ DEB_HOST_ARCH=$1 _PYTHON_HOST_PLATFORM=linux-${triplet%%-*}
shift

# The program loads unixODBC at its first use, so an empty library serves the linker, and the one header
# that Debian keeps apart for each processor is the same for both. The folder's name is in the keys of Go's cache.
odbc=${XDG_CACHE_HOME:-$HOME/.cache}/graphferry/cross-odbc
mkdir -p "$odbc"
echo '!<arch>' >"$odbc/libodbc.a"
find "/usr/include/$(cc -dumpmachine)" -name 'unixodbc*.h' -exec cp {} "$odbc" \;
export CGO_CPPFLAGS="-I$odbc" CGO_LDFLAGS="-O2 -g -L$odbc"
exec "$@"
