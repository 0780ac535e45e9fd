#!/bin/sh
# Gets helm and promtool, if they are not on PATH, into .tools/bin for the chart's tests.
# It needs no root.
set -eu

tools=$(cd "$(dirname "$0")/.." && pwd)/.tools
PATH=$PATH:$tools/bin
mkdir -p "$tools/bin"

# from_conda_forge PROGRAM PACKAGE
from_conda_forge() {
	command -v micromamba >/dev/null &&
		micromamba create -qy --prefix "$tools/conda/$1" --override-channels -c conda-forge "$2" >&2 &&
		ln -sf "../conda/$1/bin/$1" "$tools/bin/$1"
}

# Unpacks only promtool, which older releases keep in the package prometheus.
promtool_from_debian() (
	command -v apt-get >/dev/null && mkdir -p "$tools/apt/lists/partial" && cd "$tools/apt" || exit 1
	set -- apt-get -qq -o "Dir::State::Lists=$PWD/lists" -o "Dir::Cache=$PWD" -o "APT::Sandbox::User=$(id -un)"
	"$@" update && { "$@" download promtool 2>/dev/null || "$@" download prometheus; } &&
		dpkg --fsys-tarfile prom*.deb | tar -x --strip-components 3 -C "$tools/bin" ./usr/bin/promtool &&
		rm prom*.deb
)

missing() {
	echo "cannot get $1: install it with your package manager, or from $2" >&2
	exit 1
}

command -v helm >/dev/null || from_conda_forge helm kubernetes-helm=4.2.0 || {
	echo "building helm, which takes a few minutes, once" >&2
	GOBIN=$tools/bin go install helm.sh/helm/v4/cmd/helm@v4.2.4
} || missing helm https://helm.sh

command -v promtool >/dev/null || promtool_from_debian || from_conda_forge promtool prometheus ||
	missing promtool https://prometheus.io
