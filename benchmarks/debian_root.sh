#!/usr/bin/env bash
# Runs the install script in a fresh Debian root: install, use, upgrade, a failed upgrade, removal.
# Usage, as root: benchmarks/debian_root.sh bookworm|trixie FOLDER
set -euo pipefail
suite=$1 root=$2
source=$(cd "$(dirname "$0")/.." && pwd)

[[ -x $root/bin/sh ]] || debootstrap --variant=minbase --include=ca-certificates,systemd "$suite" "$root"
cp /etc/resolv.conf /etc/hosts "$root/etc/"
rm -rf "$root/src" && mkdir -p "$root/src" "$root/etc/ssl/host"
cp /etc/ssl/certs/ca-certificates.crt "$root/etc/ssl/host/"
git -C "$source" ls-files -co --exclude-standard | tar -C "$source" -cT - | tar -C "$root/src" -x

unshare --mount --pid --fork --mount-proc="$root/proc" chroot "$root" env -i LANG=C.UTF-8 \
    PATH=/usr/local/bin:/usr/sbin:/usr/bin PIP_CERT=/etc/ssl/host/ca-certificates.crt bash -eux <<'END'
id grower 2>/dev/null || useradd --create-home grower
as_grower() { setpriv --reuid grower --regid grower --init-groups trapctl "$@"; }
data() { cat /etc/trapwatch/trapwatch.toml /var/lib/trapwatch/trapwatch.db | sha256sum; }

SUDO_USER=grower /src/deploy/install.sh --id north-3 --timezone UTC --camera simulated </dev/null
systemd-analyze verify --recursive-errors=no trapwatch.service
systemd-analyze security --offline=true trapwatch.service | tail -1
as_grower capture
(umask 007 && exec setpriv --reuid trapwatch --regid trapwatch --init-groups trapctl run) &
until as_grower status; do sleep 1; done
as_grower capture
as_grower doctor
kill %1 && wait
as_grower counts

before=$(data)
/src/deploy/install.sh </dev/null
[[ $(ls /usr/local/lib/trapwatch | wc -l) == 1 ]]
"$(dirname "$(readlink /usr/local/bin/trapctl)")/python" -c \
    'import cv2, numpy; print(numpy.__version__, numpy.__file__, cv2.__version__)'
echo broken >/src/pyproject.toml
if /src/deploy/install.sh </dev/null 2>/dev/null; then exit 1; fi
as_grower counts
/src/deploy/install.sh --uninstall
[[ ! -e /usr/local/bin/trapctl && $(data) == "$before" ]]
END
echo "passed on $suite"
