// One step of heat diffusion, with the edges repeated.
kernel void stencil(global float* out, global const float* in, int n) {
  int x = get_global_id(0), y = get_global_id(1);
  float around = in[y * n + max(x - 1, 0)] + in[y * n + min(x + 1, n - 1)] +
                 in[max(y - 1, 0) * n + x] + in[min(y + 1, n - 1) * n + x];
  out[y * n + x] = 0.5f * in[y * n + x] + 0.125f * around;
}
