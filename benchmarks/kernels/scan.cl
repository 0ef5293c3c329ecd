// Running sums within each group, in logarithmic steps.
kernel void scan(global uint* sums, global const uint* values) {
  local uint running[256];
  uint lane = get_local_id(0), sum = values[get_global_id(0)];
  for (uint distance = 1; distance < get_local_size(0); distance *= 2) {
    running[lane] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lane >= distance) sum += running[lane - distance];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  sums[get_global_id(0)] = sum;
}
