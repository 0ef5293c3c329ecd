// Insertion sort in a private array, whose indices are known only at run time.
#define LENGTH 24

kernel void private_sort(global int* out, global const int* in) {
  size_t i = get_global_id(0), stride = get_global_size(0);
  int sorted[LENGTH];
  for (int count = 0; count < LENGTH; ++count) {
    int value = in[count * stride + i], place = count;
    for (; place > 0 && sorted[place - 1] > value; --place) sorted[place] = sorted[place - 1];
    sorted[place] = value;
  }
  for (int k = 0; k < LENGTH; ++k) out[k * stride + i] = sorted[k];
}
