#!/bin/sh
# Makes four hosts out of network namespaces, runs a workload on them, slows the
# link into rank 2, runs it again, and lets `ctperf compare` find the link.
#
#   examples/slow-link.sh [CTPERF]
#
# It needs iproute2, and root or user namespaces. The host's network is not
# touched. It writes slow-link/ and exits as compare does: 1, for the regression.
set -eu
ctperf=${1:-ctperf}
if [ -z "${SLOW_LINK_INSIDE:-}" ]; then
	SLOW_LINK_INSIDE=1 exec unshare --map-root-user --net --mount sh "$0" "$ctperf"
fi
PATH=$PATH:/usr/sbin:/sbin
ranks="0 1 2 3"

shape() { tc qdisc replace dev "port$1" root tbf rate "$2" burst 64kb latency 200ms; }

run() {
	pids=
	for rank in $ranks; do
		RANK=$rank WORLD_SIZE=4 ip netns exec "host$rank" "$ctperf" sequential slow-link/metadata.yaml \
			--transport tcp --coordinator 10.0.0.1:29400 --json-output-path "$1" >/dev/null &
		pids="$pids $!"
	done
	for pid in $pids; do wait "$pid"; done
}

mount -t tmpfs tmpfs /run # so that the namespaces' names end with the script
ip link add switch up type bridge
for rank in $ranks; do
	ip netns add "host$rank"
	ip link add "port$rank" type veth peer name eth0 netns "host$rank"
	ip link set "port$rank" master switch up
	ip -n "host$rank" address add "10.0.0.$((rank + 1))/24" dev eth0
	ip -n "host$rank" link set eth0 up
	ip -n "host$rank" link set lo up
	shape "$rank" 400mbit
done

"$ctperf" generate --shape all-to-all --ranks 4 --size 512K --mem-type cpu --results-dir slow-link
run slow-link/healthy.json
shape 2 100mbit
run slow-link/slow.json
exec "$ctperf" compare slow-link/healthy.json slow-link/slow.json
