#!/bin/sh
# The elector is not started here: its settings must name the shared Redis first.
set -e
if command -v systemd-sysusers >/dev/null; then
	systemd-sysusers cronha.conf
fi
if [ -d /run/systemd/system ]; then
	systemctl daemon-reload || true
	systemctl try-restart cronha.service || true
fi
