// Prints the most float32 operations a second that one core does with AVX2's fused multiply-adds.
#include <immintrin.h>

#include <algorithm>
#include <cstdio>
#include <ctime>

int main() {
  constexpr int kChains = 12;  // independent, to hide the instruction's latency
  constexpr long kRepeats = 20'000'000;
  double best = 0;
  for (int round = 0; round < 10; ++round) {
    __m256 sums[kChains] = {};
    const __m256 half = _mm256_set1_ps(0.5F);
    const std::clock_t start = std::clock();
    for (long i = 0; i < kRepeats; ++i) {
#pragma GCC unroll 12
      for (__m256& sum : sums) asm volatile("vfmadd213ps %1, %1, %0" : "+x"(sum) : "x"(half));
    }
    const double seconds = static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
    best = std::max(best, 16.0 * kChains * kRepeats / seconds);
  }
  std::printf("%g\n", best);
}
