// An n by n transpose, made faster one finding at a time. README.md has the commands.

#define TILE 16

// Neighbouring work-items write addresses a whole row apart.
kernel void naive(global float* out, global const float* in, int n) {
  int x = get_global_id(0), y = get_global_id(1);
  out[x * n + y] = in[y * n + x];
}

// The tile turns in local memory, so that both reads and writes go along rows.
kernel void tiled(global float* out, global const float* in, int n) {
  local float tile[TILE][TILE];
  int x = get_local_id(0), y = get_local_id(1);
  int left = get_group_id(0) * TILE, top = get_group_id(1) * TILE;
  tile[y][x] = in[(top + y) * n + left + x];
  barrier(CLK_LOCAL_MEM_FENCE);
  out[(left + y) * n + top + x] = tile[x][y];
}

// Groups that run together take tiles along a diagonal, so they write to different channels.
kernel void diagonal(global float* out, global const float* in, int n) {
  local float tile[TILE][TILE];
  int x = get_local_id(0), y = get_local_id(1);
  int left = get_group_id(0) * TILE, top = left + get_group_id(1) * TILE;
  if (top >= n) top -= n;
  tile[y][x] = in[(top + y) * n + left + x];
  barrier(CLK_LOCAL_MEM_FENCE);
  out[(left + y) * n + top + x] = tile[x][y];
}

// One more word in each row spreads a column over the LDS banks.
kernel void padded(global float* out, global const float* in, int n) {
  local float tile[TILE][TILE + 1];
  int x = get_local_id(0), y = get_local_id(1);
  int left = get_group_id(0) * TILE, top = left + get_group_id(1) * TILE;
  if (top >= n) top -= n;
  tile[y][x] = in[(top + y) * n + left + x];
  barrier(CLK_LOCAL_MEM_FENCE);
  out[(left + y) * n + top + x] = tile[x][y];
}
