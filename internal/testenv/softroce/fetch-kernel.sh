#!/usr/bin/env bash
# Unpacks Debian 12's amd64 kernel, and the modules that the guest loads, into
# the cache folder where package softroce looks. It installs nothing, and needs
# apt's package lists but not root.
set -euo pipefail

kernel=${CTPERF_GUEST_KERNEL:-${XDG_CACHE_HOME:-$HOME/.cache}/ctperf/guest-kernel}
mapfile -t modules <"$(dirname "$0")/modules.txt"

complete=yes
for file in vmlinuz "${modules[@]/%/.ko}"; do
	[[ -f $kernel/$file ]] || complete=no
done
[[ $complete == yes ]] && exit

package=$(apt-cache depends linux-image-amd64 | awk '$1 == "Depends:" && !found++ { print $2 }')
mkdir -p "$kernel"
work=$(mktemp -d "$kernel/unpack.XXXXXX")
trap 'rm -rf "$work"' EXIT
cd "$work"
apt-get -qq -o Acquire::Retries=3 -o APT::Sandbox::User="$(id -un)" download "$package"

patterns=('./boot/vmlinuz-*')
for module in "${modules[@]}"; do
	patterns+=("*/$module.ko")
done
dpkg-deb --fsys-tarfile ./*.deb | tar -x --wildcards --transform 's|.*/||' "${patterns[@]}"
# The kernel goes last, so that an interrupted run leaves the folder incomplete.
rm -f ../vmlinuz
mv ./*.ko ..
mv vmlinuz-* ../vmlinuz
echo "unpacked $package into $kernel"
