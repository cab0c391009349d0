// A Pack holds one number for each of kLanes independent problems, usually traits.
//
// This header and all that build on it are compiled once per instruction set. The including file
// names the namespace in QTLMECH_ISA, and defines kVectorBytes, FloatVector, DoubleVector and
// square_root() in it.
#pragma once

#define QTLMECH_INLINE inline __attribute__((always_inline))
#define QTLMECH_UNROLL _Pragma("GCC unroll 10")

namespace qtlmech::QTLMECH_ISA {

// Four vectors of floats, or eight of doubles: enough independent work to hide their latency.
constexpr int kLanes = kVectorBytes;

template <class T>
struct VectorOf;
template <>
struct VectorOf<float> {
  using Type = FloatVector;
};
template <>
struct VectorOf<double> {
  using Type = DoubleVector;
};

template <class T>
struct alignas(kVectorBytes) Pack {
  using Scalar = T;
  using Vector = typename VectorOf<T>::Type;
  static constexpr int kWidth = kVectorBytes / sizeof(T);
  static constexpr int kParts = kLanes / kWidth;

  Vector part[kParts];  // NOLINT(modernize-avoid-c-arrays): std::array drops vector attributes

  QTLMECH_INLINE T* lanes() { return reinterpret_cast<T*>(part); }
  [[nodiscard]] QTLMECH_INLINE const T* lanes() const { return reinterpret_cast<const T*>(part); }
  QTLMECH_INLINE T& operator[](int lane) { return lanes()[lane]; }
  QTLMECH_INLINE T operator[](int lane) const { return lanes()[lane]; }
};

template <class T>
using Packs = std::vector<Pack<T>>;

// Names T without taking part in deduction, so that `pack * 2` works for both precisions.
template <class T>
using Scalar = typename Pack<T>::Scalar;

#define QTLMECH_RETURN_PARTS(expression)                                 \
  Pack<T> result;                                                        \
  QTLMECH_UNROLL                                                         \
  for (int p = 0; p < Pack<T>::kParts; ++p) result.part[p] = expression; \
  return result

template <class T>
QTLMECH_INLINE Pack<T> all_lanes(Scalar<T> value) {
  QTLMECH_RETURN_PARTS(value - typename Pack<T>::Vector{});
}

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is an operator
#define QTLMECH_PACK_OPERATOR(op)                                          \
  template <class T>                                                       \
  QTLMECH_INLINE Pack<T> operator op(const Pack<T>& a, const Pack<T>& b) { \
    QTLMECH_RETURN_PARTS(a.part[p] op b.part[p]);                          \
  }                                                                        \
  template <class T>                                                       \
  QTLMECH_INLINE Pack<T> operator op(const Pack<T>& a, Scalar<T> b) {      \
    QTLMECH_RETURN_PARTS(a.part[p] op b);                                  \
  }                                                                        \
  template <class T>                                                       \
  QTLMECH_INLINE Pack<T> operator op(Scalar<T> a, const Pack<T>& b) {      \
    QTLMECH_RETURN_PARTS(a op b.part[p]);                                  \
  }                                                                        \
  template <class T, class Other>                                          \
  QTLMECH_INLINE void operator op##=(Pack<T>& a, const Other& b) {         \
    store(a, a op b);                                                      \
  }
// NOLINTEND(bugprone-macro-parentheses)

// Plain assignment copies through the stack in narrow pieces; this stays in vector registers.
template <class T>
QTLMECH_INLINE void store(Pack<T>& to, const Pack<T>& from) {
  QTLMECH_UNROLL
  for (int p = 0; p < Pack<T>::kParts; ++p) to.part[p] = from.part[p];
}

QTLMECH_PACK_OPERATOR(+)
QTLMECH_PACK_OPERATOR(-)
QTLMECH_PACK_OPERATOR(*)
QTLMECH_PACK_OPERATOR(/)

template <class T>
QTLMECH_INLINE Pack<T> max(const Pack<T>& a, const Pack<T>& b) {
  QTLMECH_RETURN_PARTS(a.part[p] > b.part[p] ? a.part[p] : b.part[p]);
}

template <class T>
QTLMECH_INLINE Pack<T> min(const Pack<T>& a, const Pack<T>& b) {
  QTLMECH_RETURN_PARTS(a.part[p] < b.part[p] ? a.part[p] : b.part[p]);
}

template <class T>
QTLMECH_INLINE Pack<T> sqrt(const Pack<T>& a) {
  QTLMECH_RETURN_PARTS(square_root(a.part[p]));
}

// a > b ? yes : no, lane by lane.
template <class T>
QTLMECH_INLINE Pack<T> if_greater(const Pack<T>& a, const Pack<T>& b, const Pack<T>& yes,
                                  const Pack<T>& no) {
  QTLMECH_RETURN_PARTS(a.part[p] > b.part[p] ? yes.part[p] : no.part[p]);
}

template <class T>
QTLMECH_INLINE Pack<T> if_equal(const Pack<T>& a, Scalar<T> b, const Pack<T>& yes,
                                const Pack<T>& no) {
  QTLMECH_RETURN_PARTS(a.part[p] == b ? yes.part[p] : no.part[p]);
}

// 1 where a is positive, and 0 elsewhere.
template <class T>
QTLMECH_INLINE Pack<T> is_positive(const Pack<T>& a) {
  return if_greater(a, all_lanes<T>(0), all_lanes<T>(1), all_lanes<T>(0));
}

// 1 / a, or 0 where a does not exceed the floor.
template <class T>
QTLMECH_INLINE Pack<T> inverse_above(const Pack<T>& a, const Pack<T>& floor) {
  return if_greater(a, floor, 1 / a, all_lanes<T>(0));
}

template <class T>
QTLMECH_INLINE T largest_lane(const Pack<T>& a) {
  typename Pack<T>::Vector best = a.part[0];
  QTLMECH_UNROLL
  for (int p = 1; p < Pack<T>::kParts; ++p) best = a.part[p] > best ? a.part[p] : best;
  T largest = best[0];
  for (int lane = 1; lane < Pack<T>::kWidth; ++lane) largest = std::max(largest, T{best[lane]});
  return largest;
}

template <class T>
QTLMECH_INLINE T smallest_lane(const Pack<T>& a) {
  return -largest_lane(0 - a);
}

template <class T>
QTLMECH_INLINE Pack<T> dot(const Pack<T>* a, const Pack<T>* b, int count) {
  Pack<T> sum = all_lanes<T>(0);
  for (int i = 0; i < count; ++i) sum += a[i] * b[i];
  return sum;
}

template <class T>
QTLMECH_INLINE Pack<T> convert(const Pack<double>& from) {
  Pack<T> to;
  for (int lane = 0; lane < kLanes; ++lane) to[lane] = static_cast<T>(from[lane]);
  return to;
}

// The natural logarithm of positive, normal numbers, to within a few units of the last place.
template <class T>
QTLMECH_INLINE Pack<T> log(const Pack<T>& a) {
  using Vector = typename Pack<T>::Vector;
  using Bits = decltype(Vector{} > Vector{});
  constexpr int kFractionBits = std::numeric_limits<T>::digits - 1;
  constexpr int kSeriesTerms = std::is_same_v<T, double> ? 10 : 5;
  const auto root_half = reinterpret_cast<Bits>(static_cast<T>(M_SQRT1_2) - Vector{});
  // Adding a small integer to the bits of this number adds it to the value.
  const Vector integer_carrier = static_cast<T>(3LL << (kFractionBits - 1)) - Vector{};

  Pack<T> result;
  QTLMECH_UNROLL
  for (int p = 0; p < Pack<T>::kParts; ++p) {
    // a = 2^exponent * mantissa, with the mantissa between sqrt(1/2) and sqrt(2).
    const auto bits = reinterpret_cast<Bits>(a.part[p]);
    const Bits exponent = (bits - root_half) >> kFractionBits;
    const auto mantissa = reinterpret_cast<Vector>(bits - (exponent << kFractionBits));
    const Vector power =
        reinterpret_cast<Vector>(exponent + reinterpret_cast<Bits>(integer_carrier)) -
        integer_carrier;
    // log(mantissa) = 2 atanh(s) = 2 (s + s^3 / 3 + ...)
    const Vector s = (mantissa - 1) / (mantissa + 1);
    const Vector square = s * s;
    Vector series{};
    QTLMECH_UNROLL
    for (int term = kSeriesTerms - 1; term >= 0; --term) {
      series = series * square + static_cast<T>(2.0 / (2 * term + 1));
    }
    result.part[p] = series * s + power * static_cast<T>(M_LN2);
  }
  return result;
}

#undef QTLMECH_PACK_OPERATOR
#undef QTLMECH_RETURN_PARTS

}  // namespace qtlmech::QTLMECH_ISA
