// Rounds of additions, rotations and exclusive ors, as in stream ciphers.
kernel void hashing(global uint* digests, int rounds) {
  uint a = get_global_id(0), b = 0x9e3779b9, c = 0x7f4a7c15, d = 0x85ebca6b;
  for (int round = 0; round < rounds; ++round) {
    a += b;
    d = rotate(d ^ a, 16u);
    c += d;
    b = rotate(b ^ c, 12u);
    a += b & ~c;
    d = rotate(d ^ a, 8u);
    c += d;
    b = rotate(b ^ c, 7u);
  }
  digests[get_global_id(0)] = a ^ b ^ c ^ d;
}
