// Double precision: a Chebyshev series by Clenshaw's recurrence.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

kernel void doubles(global double* out, global const double* in, constant double* terms, int count) {
  double x = in[get_global_id(0)], later = 0.0, latest = 0.0;
  for (int k = count - 1; k > 0; --k) {
    double next = 2.0 * x * later - latest + terms[k];
    latest = later;
    later = next;
  }
  out[get_global_id(0)] = x * later - latest + terms[0];
}
