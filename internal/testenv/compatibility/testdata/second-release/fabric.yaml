nic: 100Gbit
storage: {per_rank: 10GB/s}
packing:
  cpu: {rate: 8GB/s, page_cost: 0.5us, latency: 10us}
  cuda: 1000GB/s
