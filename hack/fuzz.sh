#!/usr/bin/env bash
# Runs every fuzz target in turn, since `go test -fuzz` takes only one.
#
# Usage: hack/fuzz.sh DURATION
set -euo pipefail
cd "$(dirname "$0")/.."

duration=${1:?usage: hack/fuzz.sh DURATION}
targets=$(grep -rEo --include='*_test.go' '^func Fuzz[A-Za-z0-9_]*' .) || {
	echo "No fuzz targets found." >&2
	exit 1
}
while IFS=: read -r file declaration; do
	target=${declaration#func }
	echo "== $target in $file"
	go test "$(dirname "$file")" -run '^$' -fuzz "^$target\$" -fuzztime "$duration"
done <<<"$targets"
