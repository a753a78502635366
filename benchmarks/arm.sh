#!/usr/bin/env bash
# Counts a card with the built wheel under qemu-user, on Bookworm's Python and numpy, beside x86.
# Usage, on Debian: benchmarks/arm.sh CARD.jpg FOLDER
set -euo pipefail
card=$(realpath "$1") work=$(realpath -m "$2")
source=$(cd "$(dirname "$0")/.." && pwd)
mkdir -p "$work" && cd "$work"

# Unpacks packages and all that they need, without installing anything.
unpack() {
    local suite=$1 architecture=$2 root=$work/$3 state=$work/apt-$1 deb
    shift 3
    mkdir -p "$state/lists/partial" "$state/archives/partial" "$root/usr/lib"
    ln -sfn usr/lib "$root/lib"
    touch "$state/status"
    echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] http://deb.debian.org/debian $suite main" >"$state/sources.list"
    local apt=(apt-get -qq -o "APT::Architecture=$architecture" -o "APT::Architectures=$architecture"
        -o "Dir::State=$state" -o "Dir::State::status=$state/status" -o "Dir::Cache=$state"
        -o "Dir::Etc::SourceList=$state/sources.list" -o Dir::Etc::SourceParts=- -o APT::Sandbox::User=root)
    "${apt[@]}" update
    "${apt[@]}" install -y --download-only --no-install-recommends "$@"
    for deb in "$state"/archives/*.deb; do
        dpkg-deb --fsys-tarfile "$deb" | tar -C "$root" --keep-directory-symlink -x
    done
}
[[ -d root ]] || unpack bookworm arm64 root python3 python3-numpy libstdc++6
[[ -d qemu ]] || unpack trixie amd64 qemu qemu-user # Bookworm's crashes in onnxruntime

rm -rf wheel
"$source/.venv/bin/pip" wheel --quiet --no-deps --wheel-dir wheel "$source"
rm -rf site
"$source/.venv/bin/pip" install --quiet --target site --only-binary :all: --python-version 3.11 \
    --platform manylinux_2_28_aarch64 --platform manylinux2014_aarch64 \
    wheel/*.whl numpy==1.24.2 'opencv-python-headless<4.12'
rm -r site/numpy site/numpy-* site/numpy.libs # so that Debian's is used

# Python takes this script for its own executable, so the worker is emulated too.
libraries=$work/root/usr/lib/aarch64-linux-gnu
cat >python <<END
#!/bin/sh
PYTHONHOME=$work/root/usr PYTHONPATH=$work/site:$work/root/usr/lib/python3/dist-packages \\
exec $work/qemu/usr/bin/qemu-aarch64 -L $work/root -cpu "\$CPU" -0 "\$0" \\
    -E LD_LIBRARY_PATH=$libraries/blas:$libraries/lapack $work/root/usr/bin/python3.11 "\$@"
END
chmod +x python

for CPU in x86 cortex-a53 cortex-a72; do
    export CPU
    python=$work/python
    if [[ $CPU == x86 ]]; then python=$source/.venv/bin/python; fi
    rm -rf "$CPU" && mkdir -p "$CPU/photos" && cp "$card" "$CPU/photos/"
    "$source/.venv/bin/trapctl" --config "$CPU/trap.toml" init --camera folder >/dev/null
    "$python" -c 'import platform, numpy; print(platform.machine(), "numpy", numpy.__version__)'
    "$python" -m trapd --config "$CPU/trap.toml" capture
    "$python" -m trapd detect "$card" --json >"$CPU.json"
done

"$source/.venv/bin/python" - <<'END'
import json

import numpy as np

from trapdetect.boxes import iou

found = {cpu: json.load(open(f"{cpu}.json")) for cpu in ("x86", "cortex-a53", "cortex-a72")}
boxes = {cpu: np.array([d["box"] for d in found[cpu]["detections"]]) for cpu in found}
for cpu, own in boxes.items():
    same = (iou(own[:, None], boxes["x86"]).max(axis=1) > 0.8).sum()
    print(f"{cpu}: {found[cpu]['counts']}, of which {same} are x86's boxes")
    assert same >= 0.97 * max(len(own), len(boxes["x86"]))
END
