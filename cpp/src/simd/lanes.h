// The lane types: Real holds one number for each of kLanes robots, Mask one truth value, Int one
// integer, and Wide one double whatever the precision. Every operation is correctly rounded and
// keeps to its own lane, so a lane's bits never depend on its neighbours or on the width.
//
// The build defines ABREAST_PRECISION as f32 or f64. Only this file knows instruction sets.
#pragma once

#ifdef __SSE2__
// GCC 12 warns of the deliberately undefined values in its own AVX-512 header.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wuninitialized"
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#include <immintrin.h>
#pragma GCC diagnostic pop
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

#include "simd/constant.h"
#include "simd/vector.h"

#define ABREAST_LANES abreast::ABREAST_TARGET::ABREAST_PRECISION

namespace abreast::ABREAST_TARGET {
namespace f32 {
using Scalar = float;
using Integer = int;
}  // namespace f32
namespace f64 {
using Scalar = double;
using Integer = long long;
}  // namespace f64
}  // namespace abreast::ABREAST_TARGET

// The x86 intrinsic of this name, at the target's width and the kernel's precision.
#define ABREAST_PASTE(a, b, c) a##b##c
#define ABREAST_JOIN(a, b, c) ABREAST_PASTE(a, b, c)
#define ABREAST_SUFFIX_f32 _ps
#define ABREAST_SUFFIX_f64 _pd
#if ABREAST_VECTOR_BYTES == 64
#define ABREAST_PREFIX _mm512_
#elif ABREAST_VECTOR_BYTES == 32
#define ABREAST_PREFIX _mm256_
#else
#define ABREAST_PREFIX _mm_
#endif
#define ABREAST_X86(name) \
  ABREAST_JOIN(ABREAST_PREFIX, name, ABREAST_JOIN(ABREAST_SUFFIX, _, ABREAST_PRECISION))
// The same for NEON, which has one width.
#define ABREAST_NEON(name) ABREAST_JOIN(name, q_, ABREAST_PRECISION)

namespace ABREAST_LANES {

inline constexpr int kLanes = kVectorBytes / sizeof(Scalar);
inline constexpr bool kSingle = sizeof(Scalar) == sizeof(float);

using Int = Vector<Integer>;
ABREAST_INLINE Int splat(Integer value) { return Int{} + value; }

struct Real {
  Real() = default;
  // Subtracting zero, unlike adding it, changes no value, so it compiles to a bare broadcast.
  ABREAST_INLINE Real(double value) : lanes(static_cast<Scalar>(value) - Vector<Scalar>{}) {}
  ABREAST_INLINE Real(const Constant& value)
      : lanes(static_cast<Scalar>(kSingle ? value.narrow : value.wide) - Vector<Scalar>{}) {}
  ABREAST_INLINE explicit Real(Vector<Scalar> values) : lanes(values) {}

  Vector<Scalar> lanes;
};

ABREAST_INLINE Int to_bits(Real x) { return __builtin_bit_cast(Int, x.lanes); }
ABREAST_INLINE Real from_bits(Int x) { return Real(__builtin_bit_cast(Vector<Scalar>, x)); }

// A parent project's -march=native defines __AVX512F__ for the narrower targets too.
#if defined(__AVX512F__) && ABREAST_VECTOR_BYTES == 64
#define ABREAST_COMPARE(predicate) \
  ABREAST_JOIN(ABREAST_X86(cmp), _, mask)(a.lanes, b.lanes, predicate)
struct Mask {
  decltype(ABREAST_JOIN(ABREAST_X86(cmp), _, mask)(Vector<Scalar>{}, Vector<Scalar>{}, 0)) lanes;
};
using MaskLanes = decltype(Mask::lanes);
ABREAST_INLINE Mask operator<(Real a, Real b) { return {ABREAST_COMPARE(_CMP_LT_OQ)}; }
ABREAST_INLINE Mask operator<=(Real a, Real b) { return {ABREAST_COMPARE(_CMP_LE_OQ)}; }
ABREAST_INLINE Mask equal(Int a, Int b) {
  const auto x = __builtin_bit_cast(__m512i, a);
  const auto y = __builtin_bit_cast(__m512i, b);
  return {static_cast<MaskLanes>(kSingle ? _mm512_cmpeq_epi32_mask(x, y)
                                         : _mm512_cmpeq_epi64_mask(x, y))};
}
ABREAST_INLINE unsigned lane_bits(Mask mask) { return mask.lanes; }
ABREAST_INLINE Real select(Mask mask, Real yes, Real no) {
  return Real(ABREAST_X86(mask_blend)(mask.lanes, no.lanes, yes.lanes));
}
#else
struct Mask {
  Int lanes;
};
using MaskLanes = Int;
ABREAST_INLINE Mask operator<(Real a, Real b) { return {a.lanes < b.lanes}; }
ABREAST_INLINE Mask operator<=(Real a, Real b) { return {a.lanes <= b.lanes}; }
ABREAST_INLINE Mask equal(Int a, Int b) { return {a == b}; }
ABREAST_INLINE unsigned lane_bits(Mask mask) {
#ifdef __SSE2__
  return ABREAST_X86(movemask)(from_bits(mask.lanes).lanes);
#elif defined(__aarch64__)
  constexpr uint32x4_t kPlaces = kSingle ? uint32x4_t{1, 2, 4, 8} : uint32x4_t{1, 0, 2, 0};
  return vaddvq_u32(__builtin_bit_cast(uint32x4_t, mask.lanes) & kPlaces);
#else
  unsigned bits = 0;
  for (int lane = 0; lane < kLanes; ++lane) bits |= mask.lanes[lane] != 0 ? 1U << lane : 0U;
  return bits;
#endif
}
ABREAST_INLINE Real select(Mask mask, Real yes, Real no) {
#ifdef __AVX2__
  return Real(ABREAST_X86(blendv)(no.lanes, yes.lanes, from_bits(mask.lanes).lanes));
#else
  return from_bits((mask.lanes & to_bits(yes)) | (~mask.lanes & to_bits(no)));
#endif
}
#endif

ABREAST_INLINE Mask operator>(Real a, Real b) { return b < a; }
ABREAST_INLINE Mask operator>=(Real a, Real b) { return b <= a; }
ABREAST_INLINE Mask operator&(Mask a, Mask b) { return {MaskLanes(a.lanes & b.lanes)}; }
ABREAST_INLINE Mask operator|(Mask a, Mask b) { return {MaskLanes(a.lanes | b.lanes)}; }
ABREAST_INLINE Mask operator~(Mask a) { return {MaskLanes(~a.lanes)}; }
ABREAST_INLINE void operator&=(Mask& a, Mask b) { a = a & b; }
ABREAST_INLINE void operator|=(Mask& a, Mask b) { a = a | b; }
ABREAST_INLINE bool any(Mask mask) { return lane_bits(mask) != 0; }
ABREAST_INLINE bool holds(Mask mask, unsigned lane) { return (lane_bits(mask) >> lane & 1U) != 0; }
ABREAST_INLINE Mask has_bit(Int word, Integer bit) { return equal(word & bit, splat(bit)); }
ABREAST_INLINE Int select(Mask mask, Int yes, Int no) {
  return to_bits(select(mask, from_bits(yes), from_bits(no)));
}

// A product that is not rounded yet. Adding to it is one fused multiply-add where the target has
// that, so the source alone, and never the optimiser, decides which operations fuse.
struct Product {
  ABREAST_INLINE operator Real() const { return Real(a.lanes * b.lanes); }
  Real a, b;
};

ABREAST_INLINE Real operator-(Real a) { return Real(-a.lanes); }
ABREAST_INLINE Real operator+(Real a, Real b) { return Real(a.lanes + b.lanes); }
ABREAST_INLINE Real operator-(Real a, Real b) { return Real(a.lanes - b.lanes); }
ABREAST_INLINE Real operator/(Real a, Real b) { return Real(a.lanes / b.lanes); }
ABREAST_INLINE Product operator*(Real a, Real b) { return {a, b}; }
#ifdef __FMA__
ABREAST_INLINE Real operator+(Real c, Product p) {
  return Real(ABREAST_X86(fmadd)(p.a.lanes, p.b.lanes, c.lanes));
}
ABREAST_INLINE Real operator-(Real c, Product p) {
  return Real(ABREAST_X86(fnmadd)(p.a.lanes, p.b.lanes, c.lanes));
}
ABREAST_INLINE Real operator-(Product p, Real c) {
  return Real(ABREAST_X86(fmsub)(p.a.lanes, p.b.lanes, c.lanes));
}
#elif defined(__aarch64__)
ABREAST_INLINE Real operator+(Real c, Product p) {
  return Real(ABREAST_NEON(vfma)(c.lanes, p.a.lanes, p.b.lanes));
}
ABREAST_INLINE Real operator-(Real c, Product p) {
  return Real(ABREAST_NEON(vfms)(c.lanes, p.a.lanes, p.b.lanes));
}
ABREAST_INLINE Real operator-(Product p, Real c) { return -c + p; }
#endif
#if defined(__FMA__) || defined(__aarch64__)
ABREAST_INLINE Real operator+(Product p, Real c) { return c + p; }
ABREAST_INLINE Real operator+(Product p, Product q) { return Real(p) + q; }
ABREAST_INLINE Real operator-(Product p, Product q) { return Real(p) - q; }
ABREAST_INLINE void operator+=(Real& a, Product b) { a = a + b; }
ABREAST_INLINE void operator-=(Real& a, Product b) { a = a - b; }
#endif
ABREAST_INLINE void operator+=(Real& a, Real b) { a = a + b; }
ABREAST_INLINE void operator-=(Real& a, Real b) { a = a - b; }

// min and max give their second argument if either is NaN, so clamp keeps a NaN. NEON's own do not.
#ifdef __SSE2__
ABREAST_INLINE Real min(Real a, Real b) { return Real(ABREAST_X86(min)(a.lanes, b.lanes)); }
ABREAST_INLINE Real max(Real a, Real b) { return Real(ABREAST_X86(max)(a.lanes, b.lanes)); }
ABREAST_INLINE Real sqrt(Real x) { return Real(ABREAST_X86(sqrt)(x.lanes)); }
#else
ABREAST_INLINE Real min(Real a, Real b) { return select(a < b, a, b); }
ABREAST_INLINE Real max(Real a, Real b) { return select(a > b, a, b); }
ABREAST_INLINE Real sqrt(Real x) {
#ifdef __aarch64__
  return Real(ABREAST_NEON(vsqrt)(x.lanes));
#else
  for (int lane = 0; lane < kLanes; ++lane) x.lanes[lane] = __builtin_sqrt(x.lanes[lane]);
  return x;
#endif
}
#endif
ABREAST_INLINE Real clamp(Real x, Real low, Real high) { return min(high, max(low, x)); }
ABREAST_INLINE Real abs(Real x) { return from_bits(to_bits(x) & ~to_bits(-0.0)); }
ABREAST_INLINE Product square(Real x) { return x * x; }

// A number as the bits of a float32, in either precision, and back.
ABREAST_INLINE Int pack_single(Real x) {
  const auto single = __builtin_convertvector(x.lanes, Vector<float, kLanes>);
  return __builtin_convertvector(__builtin_bit_cast(Vector<int, kLanes>, single), Int);
}
ABREAST_INLINE Real unpack_single(Int x) {
  const auto bits = __builtin_convertvector(x, Vector<int, kLanes>);
  return Real(
      __builtin_convertvector(__builtin_bit_cast(Vector<float, kLanes>, bits), Vector<Scalar>));
}

struct Wide {
  Vector<double, kLanes> lanes;
};

ABREAST_INLINE Wide widen(Real x) {
  return {__builtin_convertvector(x.lanes, Vector<double, kLanes>)};
}
ABREAST_INLINE Real narrow(const Wide& x) {
  return Real(__builtin_convertvector(x.lanes, Vector<Scalar>));
}
ABREAST_INLINE Wide operator+(const Wide& a, const Wide& b) { return {a.lanes + b.lanes}; }
ABREAST_INLINE Wide operator-(const Wide& a, const Wide& b) { return {a.lanes - b.lanes}; }
ABREAST_INLINE Wide operator+(const Wide& a, double b) { return {a.lanes + b}; }
ABREAST_INLINE Wide operator-(const Wide& a, double b) { return {a.lanes - b}; }
ABREAST_INLINE Wide operator-(double a, const Wide& b) { return {a - b.lanes}; }
ABREAST_INLINE Wide operator*(const Wide& a, double b) { return {a.lanes * b}; }

// While one lives, this thread rounds to nearest and flushes denormals to zero, whatever its owner
// had set. A robot coming to rest would otherwise slow down a hundredfold on some processors.
class RoundingScope {
 public:
#ifdef __SSE2__
  ABREAST_INLINE RoundingScope() : saved_(_mm_getcsr()) { _mm_setcsr(0x9FC0); }
  ABREAST_INLINE ~RoundingScope() { _mm_setcsr(saved_); }

 private:
  unsigned saved_;
#elif defined(__aarch64__)
  ABREAST_INLINE RoundingScope() : saved_(control()) { set_control(kFlushToZero); }
  ABREAST_INLINE ~RoundingScope() { set_control(saved_); }

 private:
  static constexpr unsigned long kFlushToZero = 1UL << 24U;  // Other bits clear: nearest, no traps.
  static ABREAST_INLINE unsigned long control() {
    unsigned long bits = 0;
    asm volatile("mrs %0, fpcr" : "=r"(bits));
    return bits;
  }
  static ABREAST_INLINE void set_control(unsigned long bits) {
    asm volatile("msr fpcr, %0" : : "r"(bits) : "memory");
  }

  unsigned long saved_;
#endif
};

}  // namespace ABREAST_LANES
