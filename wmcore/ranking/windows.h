/* Comparing one key with a window of 64 bytes at once, for pairs.pxd. A tally counts the lower
   keys twice and the equal ones once. The top bit of a difference compares two keys that are
   close enough, even where vectors have no comparison of 64 bits. */

#include <stdint.h>

#if defined(__AVX512F__)
#define VECTOR_BYTES 64
#elif defined(__AVX2__)
#define VECTOR_BYTES 32
#else
#define VECTOR_BYTES 16
#endif

enum { WINDOW_BYTES = 64, WINDOW_VECTORS = WINDOW_BYTES / VECTOR_BYTES };
typedef uint32_t Narrow __attribute__((vector_size(VECTOR_BYTES), aligned(4), may_alias));
typedef uint64_t Wide __attribute__((vector_size(VECTOR_BYTES), aligned(8), may_alias));
typedef double Scores __attribute__((vector_size(VECTOR_BYTES), aligned(8), may_alias));
typedef struct { Narrow narrow; Wide wide; } Tally;

#define no_tally() ((Tally){{0}, {0}})
#define LOWER(keys, key) (((keys) - (key)) >> (8 * sizeof(key) - 1))

static inline void tally_narrow(Tally *tally, const Narrow *window, uint32_t key) {
    for (int i = 0; i < WINDOW_VECTORS; i++)
        tally->narrow += LOWER(window[i], key) + LOWER(window[i] - 1, key);
}

static inline void tally_wide(Tally *tally, const Wide *window, uint64_t key) {
    for (int i = 0; i < WINDOW_VECTORS; i++)
        tally->wide += LOWER(window[i], key) + LOWER(window[i] - 1, key);
}

#define tally_window(tally, window, key) \
    (sizeof(*(window)) == 4 ? tally_narrow(tally, (const Narrow *)(window), key) \
                            : tally_wide(tally, (const Wide *)(window), key))

static inline void tally_scores(Tally *tally, const double *window, double score) {
    const Scores *scores = (const Scores *)window;
    for (int i = 0; i < WINDOW_VECTORS; i++) /* a true comparison is -1 */
        tally->wide -= (Wide)(scores[i] < score) + (Wide)(scores[i] <= score);
}

static inline uint64_t tally_sum(Tally tally) {
    const Wide halves = (Wide)tally.narrow;
    const Wide lanes = tally.wide + (halves >> 32) + (halves & UINT32_MAX);
    uint64_t sum = 0;
    for (int lane = 0; lane < VECTOR_BYTES / 8; lane++) sum += lanes[lane];
    return sum;
}
