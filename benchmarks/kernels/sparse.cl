// A sparse matrix in compressed rows times a vector: gathers, in loops of uneven length.
kernel void sparse(global float* out, global const int* row_starts, global const int* columns,
                   global const float* values, global const float* vector) {
  int row = get_global_id(0);
  float sum = 0.0f;
  for (int i = row_starts[row]; i < row_starts[row + 1]; ++i) sum += values[i] * vector[columns[i]];
  out[row] = sum;
}
