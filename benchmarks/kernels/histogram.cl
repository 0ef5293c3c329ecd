// Byte loads, local atomics, and global atomics to merge the groups' counts.
kernel void histogram(global uint* counts, global const uchar* bytes, uint bytes_per_group) {
  local uint bins[256];
  uint lane = get_local_id(0);
  bins[lane] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  bytes += get_group_id(0) * bytes_per_group;
  for (uint i = lane; i < bytes_per_group; i += get_local_size(0)) atomic_inc(&bins[bytes[i]]);
  barrier(CLK_LOCAL_MEM_FENCE);
  atomic_add(&counts[lane], bins[lane]);
}
