/* The vector form of mark_groups' running sum, in sweep.pxd. It gives how many gains it took. */

#include <stdint.h>

#ifdef __AVX512F__
#include <immintrin.h>

static inline int mark_by_vectors(
    const uint32_t *gains, int n, int group_shift, uint32_t *marks, uint32_t *counts
) {
    const __m512i zero = _mm512_setzero_si512(), ends = _mm512_set1_epi32(1 << group_shift);
    __m512i before = zero;
    int i = 0;
    for (; i + 16 <= n; i += 16) {
        __m512i sums = _mm512_loadu_si512(gains + i);
        __mmask16 last = _mm512_test_epi32_mask(sums, ends);
        sums = _mm512_add_epi32(sums, _mm512_alignr_epi32(sums, zero, 15));
        sums = _mm512_add_epi32(sums, _mm512_alignr_epi32(sums, zero, 14));
        sums = _mm512_add_epi32(sums, _mm512_alignr_epi32(sums, zero, 12));
        sums = _mm512_add_epi32(sums, _mm512_alignr_epi32(sums, zero, 8));
        _mm512_storeu_si512(marks, _mm512_maskz_compress_epi32(last, _mm512_add_epi32(sums, before)));
        marks += __builtin_popcount(last);
        before = _mm512_add_epi32(before, _mm512_permutexvar_epi32(_mm512_set1_epi32(15), sums));
    }
    *counts = _mm_cvtsi128_si32(_mm512_castsi512_si128(before));
    return i;
}
#else
#define mark_by_vectors(gains, n, group_shift, marks, counts) 0
#endif
