#!/bin/sh
# On removal, and not on an upgrade: dpkg passes "remove", and rpm the number of versions that stay.
case $1 in
remove | 0) [ ! -d /run/systemd/system ] || systemctl disable --now cronha.service || true ;;
esac
