// A sum for each group, by halving in local memory.
kernel void reduction(global uint* sums, global const uint* values) {
  local uint partial[256];
  uint lane = get_local_id(0), first = get_group_id(0) * 1024 + lane;
  partial[lane] = values[first] + values[first + 256] + values[first + 512] + values[first + 768];
  for (uint active = get_local_size(0) / 2; active > 0; active /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lane < active) partial[lane] += partial[lane + active];
  }
  if (lane == 0) sums[get_group_id(0)] = partial[0];
}
