#!/bin/sh
# Usage: build.sh PYTHON OUTPUT, where PYTHON has grpcio and grpcio-tools.
#
# Installing a plugin copies one file, and a plugin is not told of any virtual
# environment. So this packs the source and the generated stubs into one
# executable archive, whose first line names that interpreter by its full path.
set -eu
python=${1:?usage: build.sh PYTHON OUTPUT} output=${2:?usage: build.sh PYTHON OUTPUT}
here=$(dirname "$0")
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT

cp "$here/keyfile.py" "$stage"
"$python" -m grpc_tools.protoc -I "$here/../../proto" --python_out="$stage" --grpc_python_out="$stage" plugin.proto
"$python" -m zipapp "$stage" --main keyfile:main --python "$("$python" -c 'import sys; print(sys.executable)')" --output "$output"
