// The kernels behind published measurements, written from their descriptions. T is the element.
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

#define X4(step, i) step(i) step(i + 1) step(i + 2) step(i + 3)
#define X16(step, i) X4(step, i) X4(step, i + 4) X4(step, i + 8) X4(step, i + 12)
#define X64(step, i) X16(step, i) X16(step, i + 16) X16(step, i + 32) X16(step, i + 48)
#define X256(step, i) X64(step, i) X64(step, i + 64) X64(step, i + 128) X64(step, i + 192)

#define GID ((int)get_global_id(0))
#define LID ((int)get_local_id(0))

// The sum of an element's lanes.
#define SUM1(v) (v)
#define SUM2(v) ((v).x + (v).y)
#define SUM4(v) SUM2((v).lo + (v).hi)
#define SUM16(v) SUM4((v).lo.lo + (v).lo.hi + (v).hi.lo + (v).hi.hi)

#if defined(COPY)
kernel void run(global T* out, global const T* in) {
  int i = INDEX;
  out[i] = in[i];
#ifdef NEVER_ATOMIC
  if (GID < 0) atomic_add((global int*)out, 1);
#endif
}

#elif defined(READ)
kernel void run(global float* out, global T* in) {
  int size = get_local_size(0), first = get_group_id(0) * size * 16 + LID;
  T sum = 0;
#define STEP(j) sum += in[first + (j) * size];
  X16(STEP, 0)
  out[GID] = SUM(sum);
}

#elif defined(CHAIN)
kernel void run(global S* out, global const S* in) {
  T x = in[0] + LANES, y = LID;
#define STEP(j) x = y * x + y; y = x * y + x;
  CHAIN
  out[GID] = SUM(y);
}

#elif defined(CONSTANTS)
kernel void run(global float4* out, constant float4* in, int first) {
  float4 sum = 0;
#define STEP(j) sum += in[INDEX + (j)];
  X256(STEP, 0)
  out[GID] = sum;
}

#elif defined(LDS_READ)
kernel void run(global float2* out, local float2* in) {
  float2 even = 0, odd = 0;
#define STEP(j) even += in[LID + 2 * (j)]; odd += in[LID + 2 * (j) + 1];
  X64(STEP, 0) X64(STEP, 64)
  out[GID] = even + odd;
}

#elif defined(LDS_WRITE)
kernel void run(global float* out, int trips) {
  local float words[4096];
  for (int trip = 0, first = LID; trip < trips; ++trip, first = (first + 16) & 4095) {
#define STEP(k) words[(first + (k)) & 4095] = GID;
    X16(STEP, 0)
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  out[GID] = words[LID];
}

#elif defined(COUNT)
kernel void run(COUNT count, volatile global uint* in, int wanted) {
  if (in[GID] == wanted) atomic_inc(count);
}

#elif defined(SWEEP)
// The SDK that these were measured with cached buffers that a kernel only reads; restrict says so.
kernel void run(global float* restrict out, global const float* restrict in, int trips, int mask) {
  int size = get_global_size(0);
  float sum = 0;
  for (int trip = 0, first = FIRST; trip < trips; ++trip, first = (first + 16 * APART) & mask) {
#define STEP(k) SWEEP[(first + (k) * APART) & mask] EFFECT;
    X16(STEP, 0)
  }
  LAST;
}

#elif defined(PEAK)
kernel void run(global T* out, int trips) {
  T a = out[GID], b = a + 1, c = a + 2, d = a + 3, e = a + 4;
  const T k = (T)0.9899f;
  for (int trip = 0; trip < trips; ++trip) {
#define STEP(j) a = 10 - a * k; b = 10 - b * k; c = 10 - c * k; d = 10 - d * k; e = 10 - e * k;
    X16(STEP, 0) X16(STEP, 0) X16(STEP, 0)
  }
  out[GID] = a + b + c + d + e;
}

#elif defined(GEMM)
// A is transposed, and both come through the texture cache. A work-item keeps a block of ROWS
// texels by COLUMNS texels in registers; each texel has LANES elements.
constant sampler_t exact = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_NONE | CLK_FILTER_NEAREST;
kernel void run(global T* c, read_only image2d_t a, read_only image2d_t b) {
  const int x = GID * COLUMNS, y = get_global_id(1) * ROWS;
  T sums[ROWS * LANES][COLUMNS] = {0};
#pragma unroll STEPS
  for (int k = 0; k < N; ++k) {
    union { T texels[ROWS]; S elements[ROWS * LANES]; } left;
    T right[COLUMNS];
    for (int i = 0; i < ROWS; ++i) left.texels[i] = TEXEL(read_imageui(a, exact, (int2)(y + i, k)));
    for (int j = 0; j < COLUMNS; ++j) right[j] = TEXEL(read_imageui(b, exact, (int2)(x + j, k)));
    for (int i = 0; i < ROWS * LANES; ++i)
      for (int j = 0; j < COLUMNS; ++j) sums[i][j] = mad((T)left.elements[i], right[j], sums[i][j]);
  }
  for (int i = 0; i < ROWS * LANES; ++i)
    for (int j = 0; j < COLUMNS; ++j) c[(y * LANES + i) * (N / LANES) + x + j] = sums[i][j];
}
#endif
