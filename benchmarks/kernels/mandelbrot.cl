// Divergent loops. Without contraction, every device counts the same steps.
#pragma OPENCL FP_CONTRACT OFF

kernel void mandelbrot(global int* steps, float scale, int limit) {
  int column = get_global_id(0), row = get_global_id(1);
  float re = column * scale - 2.0f, im = row * scale - 1.5f;
  float x = 0.0f, y = 0.0f;
  int step = 0;
  while (step < limit && x * x + y * y <= 4.0f) {
    float next = x * x - y * y + re;
    y = 2.0f * x * y + im;
    x = next;
    ++step;
  }
  steps[row * get_global_size(0) + column] = step;
}
