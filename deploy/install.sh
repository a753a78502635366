#!/usr/bin/env bash
# Installs, upgrades or removes Trapwatch. It never changes an existing config, or any data.
set -euo pipefail
umask 022

SOURCE=$(cd "$(dirname "$0")/.." && pwd)
RELEASES=/usr/local/lib/trapwatch
TRAPCTL=/usr/local/bin/trapctl
CONFIG=/etc/trapwatch/trapwatch.toml
DATA=/var/lib/trapwatch
UNIT=/etc/systemd/system/trapwatch.service
SOLAR_UNIT=$UNIT.d/solar.conf
SOLAR_RULE=/etc/polkit-1/rules.d/50-trapwatch.rules

usage() {
    cat <<END
Usage: sudo $0 [OPTION...]

  --id ID, --kind KIND, --timezone ZONE, --camera SOURCE
                For a first config, as in 'trapctl init'.
  --solar       Let the service set the wake alarm and power off.
  --no-start    Do not start the service now, so that a backup can be restored first.
  --uninstall   Remove the program, and keep $CONFIG and $DATA.
END
}

fail() {
    echo "error: $*" >&2
    exit 1
}

# Does nothing while an image is being built in a chroot.
running_systemd() {
    if [[ -d /run/systemd/system ]]; then systemctl "$@"; fi
}

install_packages() {
    local packages=(python3-venv python3-numpy tzdata) package
    apt-get update -qq
    for package in python3-picamera2 python3-lgpio; do
        if apt-get install --simulate "$package" >/dev/null 2>&1; then
            packages+=("$package")
        else
            echo "warning: apt has no $package; it comes with Raspberry Pi OS" >&2
        fi
    done
    if $solar; then packages+=(polkitd); fi
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${packages[@]}"
}

# Beside the running release, so that a failed upgrade leaves that one counting.
build_release() {
    mkdir -p $RELEASES
    release=$(mktemp -d $RELEASES/XXXXXX)
    trap 'rm -rf "$release"' EXIT
    chmod 755 "$release"
    /usr/bin/python3 -m venv --system-site-packages "$release"
    # apt's picamera2 works only with apt's numpy, and OpenCV needs numpy 2 from 4.12 on.
    local numpy pins
    numpy=$(/usr/bin/python3 -c 'import numpy; print(numpy.__version__)')
    pins=("numpy==$numpy")
    if [[ $numpy == 1.* ]]; then pins+=("opencv-python-headless<4.12"); fi
    # /tmp may be in memory, of which a Zero has too little.
    TMPDIR=/var/tmp "$release/bin/pip" install --quiet --no-cache-dir "$SOURCE" "${pins[@]}"
    "$release/bin/trapctl" model info sticky-card >/dev/null
}

add_user() {
    local group
    for group in trapwatch video gpio; do groupadd --force --system $group; done
    id trapwatch >/dev/null 2>&1 ||
        useradd --system --gid trapwatch --home-dir $DATA --shell /usr/sbin/nologin trapwatch
    if [[ ${SUDO_USER:-root} != root ]]; then usermod -aG trapwatch,video,gpio "$SUDO_USER"; fi
    [[ -d $DATA ]] || install -d -o trapwatch -g trapwatch -m 2770 $DATA
    [[ -d /etc/credstore ]] || install -d -m 700 /etc/credstore
}

configure() {
    if [[ ! -e $CONFIG ]]; then
        "$release/bin/trapctl" --config $CONFIG init "${first_config[@]}" >/dev/null
        chown root:trapwatch $CONFIG
        chmod 640 $CONFIG
    elif ((${#first_config[@]})); then
        echo "warning: $CONFIG exists, so ${first_config[*]} is not applied; edit it" >&2
    fi
    "$release/bin/trapctl" --config $CONFIG schedule >/dev/null
}

switch_over() {
    local previous
    previous=$(readlink $TRAPCTL || true)
    trap - EXIT
    sync # or a power cut could leave the link pointing at empty files
    ln -sfn "$release/bin/trapctl" $TRAPCTL
    install -D -m 644 "$SOURCE/systemd/trapwatch.service" $UNIT
    if $solar; then
        install -D -m 644 "$SOURCE/deploy/solar/solar.conf" $SOLAR_UNIT
        install -D -m 644 "$SOURCE/deploy/solar/trapwatch.rules" $SOLAR_RULE
    fi
    if command -v systemctl >/dev/null; then systemctl enable --quiet trapwatch; fi
    running_systemd daemon-reload
    if $start; then
        running_systemd restart trapwatch || {
            if [[ -x $previous ]]; then ln -sfn "$previous" $TRAPCTL; fi # systemd tries again
            fail "this release did not start; see 'journalctl -u trapwatch'"
        }
    else
        running_systemd stop trapwatch
    fi
    find $RELEASES -mindepth 1 -maxdepth 1 ! -path "$release" -exec rm -rf {} +
}

uninstall() {
    if [[ -e $UNIT ]]; then running_systemd stop trapwatch; fi
    rm -rf $RELEASES $TRAPCTL $UNIT $SOLAR_UNIT $SOLAR_RULE /etc/systemd/system/*.wants/trapwatch.service
    running_systemd daemon-reload
    echo "Removed. The config in $CONFIG, the data in $DATA and their user are kept."
}

solar=false start=true remove=false first_config=()
while (($#)); do
    case $1 in
    --id | --kind | --timezone | --camera)
        first_config+=("$1" "${2?$1 needs a value}")
        shift
        ;;
    --id=* | --kind=* | --timezone=* | --camera=*) first_config+=("$1") ;;
    --solar) solar=true ;;
    --no-start) start=false ;;
    --uninstall) remove=true ;;
    -h | --help) usage && exit ;;
    *) usage >&2 && fail "no option $1" ;;
    esac
    shift
done

((EUID == 0)) || fail "run it with sudo"
if $remove; then
    uninstall
    exit
fi
[[ $(getconf LONG_BIT) == 64 ]] || fail "this system is 32-bit; flash 64-bit Raspberry Pi OS"
install_packages
/usr/bin/python3 -c 'import sys; sys.exit(sys.version_info < (3, 11))' ||
    fail "Python 3.11 is needed; flash Raspberry Pi OS Bookworm or later"
build_release
add_user
configure
switch_over
echo "Installed. Log in again, look over $CONFIG, and run 'trapctl doctor'."
