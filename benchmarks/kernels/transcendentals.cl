// The full-precision library functions that simulations lean on.
kernel void transcendentals(global float* out, global const float* in) {
  size_t i = get_global_id(0);
  float x = in[i];
  out[i] = exp(-x) * sin(6.0f * x) + log(1.0f + x) * cos(x) + pow(x, 1.5f) + sqrt(x);
}
