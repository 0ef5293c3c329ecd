// The pull of all bodies on each. A body is its position, with its mass in w.
kernel void nbody(global float4* acceleration, global const float4* bodies, int count) {
  float4 self = bodies[get_global_id(0)];
  float4 sum = 0.0f;
  for (int j = 0; j < count; ++j) {
    float4 other = bodies[j];
    float3 d = other.xyz - self.xyz;
    float inverse = rsqrt(dot(d, d) + 0.01f);
    sum.xyz += d * (other.w * inverse * inverse * inverse);
  }
  acceleration[get_global_id(0)] = sum;
}
