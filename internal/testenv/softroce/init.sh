#!/busybox sh
# The guest's first and only task. The kernel passes on LIFETIME and MTU from
# its command line. If a step fails the guest stops without writing a status.
set -e
/busybox mkdir -p /bin /proc /host /results
/busybox mount -t proc proc /proc
/busybox --install -s /bin
export PATH=/bin:/usr/sbin:/usr/bin:/sbin
trap 'poweroff -f' EXIT
mount -t devtmpfs dev /dev
# Stop even if the test that would have killed QEMU is gone.
(sleep "$LIFETIME" && poweroff -f) &

for module in $(cat /modules.txt); do
	insmod "/$module.ko"
done

share=trans=virtio,version=9p2000.L,msize=512000
mount -t 9p -o "$share,ro,cache=loose" host /host
mount -t 9p -o "$share" results /results
mount -t proc proc /host/proc
mount -t sysfs sys /host/sys
mount -t devtmpfs dev /host/dev
mkdir -p /host/dev/shm
mount -t tmpfs shm /host/dev/shm

# Busybox's own ip would be found first, and knows neither dummy nor rxe.
on_host() { chroot /host /usr/bin/env PATH=/usr/sbin:/usr/bin:/sbin:/bin "$@"; }
on_host ip link set lo up
on_host ip link add roce0 mtu "$MTU" type dummy
on_host ip link set roce0 up
on_host rdma link add rxe0 type rxe netdev roce0

counters=/host/sys/class/infiniband/rxe0/ports/1/hw_counters
# Otherwise the kernel serves values up to 10 ms old.
echo 0 >$counters/lifespan
sent=$(cat $counters/sent_pkts)
received=$(cat $counters/rcvd_pkts)

ulimit -l unlimited
ulimit -n 65536
status=0
sh /command.sh </dev/null >/results/stdout 2>/results/stderr || status=$?
echo $status $(($(cat $counters/sent_pkts) - sent)) $(($(cat $counters/rcvd_pkts) - received)) >/results/status
