// Bilinear reads of an image, each half-way between four pixels.
constant sampler_t smooth = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;

kernel void sampling(global float4* out, read_only image2d_t image) {
  int x = get_global_id(0), y = get_global_id(1);
  out[y * get_global_size(0) + x] = read_imagef(image, smooth, (float2)(x + 1, y + 1));
}
