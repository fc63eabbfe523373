#!/bin/bash
# check.sh DEB FOLDER : installs the package in a fresh Debian root, and the last commit by make install from
# a clone; each must learn and suggest without the sources. It then boots that root, with no network, to try
# the service. For root on amd64. FOLDER keeps the base system for the next run. MIRROR names a Debian mirror.
set -euo pipefail
# shellcheck source=tests/install/common.sh
. tests/install/common.sh
[ "$(id -u)" = 0 ] || fail "debootstrap needs root; run this with sudo"

deb=$1
work=$(realpath -m "$2")
root=$work/root

# The root's /proc is mounted in a namespace of its own, so it goes when the command ends.
in_root() {
    unshare --mount --pid --fork --mount-proc="$root/proc" chroot "$root" \
        env -u TMPDIR DEBIAN_FRONTEND=noninteractive LC_ALL=C.UTF-8 "$@"
}

step lintian
lintian --allow-root --fail-on error,warning "$deb"

step "A fresh root"
mkdir -p "$work"
rm -rf "$root" "$work"/{clone,prefix,kernel,disk.img}
if [ ! -d "$work/base" ]; then
    debootstrap --variant=minbase --include=systemd,systemd-sysv,dbus,curl,logrotate \
        "$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)" "$root" ${MIRROR:+"$MIRROR"}
    mv "$root" "$work/base"
fi
cp -a "$work/base" "$root"
install -D -t "$root/check" tests/install/*.sh
cp "$deb" "$root/check/wornpath.deb"

step "The package"
in_root apt-get -qq update
in_root apt-get -qq -o Dpkg::Use-Pty=0 install --no-install-recommends /check/wornpath.deb >"$work/apt.log"
in_root /check/by-hand.sh wornpath
in_root systemd-analyze verify --man=no /lib/systemd/system/wornpath.service
in_root systemd-analyze security --offline=yes /lib/systemd/system/wornpath.service | tail -n 1

step "make install"
git -c advice.detachedHead=false clone --quiet "file://$PWD" "$work/clone"
make -s -C "$work/clone" -j"$(nproc)" install BUILD=build PREFIX="$work/prefix" >/dev/null
make -s -C "$work/clone" install BUILD=build DESTDIR="$root/check/staged"
rm -rf "$work/clone"
tests/install/by-hand.sh "$work/prefix/bin/wornpath"

step "The service, in a virtual machine"
in_root apt-get -qq -o Dpkg::Use-Pty=0 install busybox >>"$work/apt.log"
# This kernel needs no initrd for ext4 on NVMe.
kernel=$(in_root apt-cache depends linux-image-cloud-amd64 | sed -n 's/ *Depends: //p')
in_root sh -c "cd /tmp && apt-get -qq download $kernel"
dpkg-deb --extract "$root"/tmp/linux-image-*.deb "$work/kernel"
echo '127.0.0.1 localhost' >"$root/etc/hosts"
mke2fs -q -t ext4 -d "$root" "$work/disk.img" 2G
timeout 1200 qemu-system-x86_64 -accel tcg -m 1G -nic none -nographic -no-reboot \
    -drive "file=$work/disk.img,format=raw,if=none,id=disk,cache=unsafe" -device nvme,drive=disk,serial=1 \
    -kernel "$work"/kernel/boot/vmlinuz-* -append "root=/dev/nvme0n1 rootwait rw console=ttyS0 quiet panic=-1 \
    systemd.run=/check/service.sh systemd.run_success_action=poweroff-force \
    systemd.run_failure_action=poweroff-force" </dev/null >"$work/machine.log" 2>&1
grep -aE '== \[|FAILED:' "$work/machine.log" || true
grep -aq 'The service passed' "$work/machine.log" || fail "see $work/machine.log"
rm -rf "$root" "$work"/{prefix,kernel,disk.img}
step passed
