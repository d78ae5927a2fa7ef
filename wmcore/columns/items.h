/* An item of any size, such as a text, in a form that is hashed and compared without a branch on
   that size: texts of mixed lengths would make one unpredictable. */
#include <stdint.h>
#include <string.h>
#ifdef __AVX2__
#include <immintrin.h>
#endif

enum { OPENING = 32 };
typedef uint64_t Span __attribute__((vector_size(OPENING), aligned(1), may_alias));

typedef struct {
    Span opening; /* the first bytes, padded with zeros */
    const char *at;
    int64_t size; /* -1 for a gap */
} Item;

/* `room` bytes may be read from `at`. */
static inline void set_item(Item *item, const char *at, int64_t size, int64_t room) {
    int64_t used = size < OPENING ? size : OPENING;
#ifdef __AVX512F__
    item->opening = (Span)_mm256_maskz_loadu_epi8(_bzhi_u32(~0u, used), at);
#else
    static const int64_t masks[8] = {-1, -1, -1, -1};
    if (room >= OPENING) {
        item->opening = *(const Span *)at & *(const Span *)((const char *)masks + OPENING - used);
    } else {
        item->opening = (Span){0};
        if (used) memcpy(&item->opening, at, used);
    }
#endif
    item->at = at;
    item->size = size;
}

/* A span after the opening; the last overlaps the one before it. */
static inline const Span *span_at(const Item *item, int64_t start) {
    return (const Span *)(item->at + (start < item->size - OPENING ? start : item->size - OPENING));
}

static inline uint64_t folded_product(uint64_t a, uint64_t b) {
    __uint128_t product = (__uint128_t)a * b;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static inline uint64_t stirred(uint64_t digest, const Span *span) {
    return folded_product((*span)[0] ^ 0xD6E8FEB86659FD93, (*span)[1] ^ 0xA5CB92F1C7E3B48D ^ digest)
         + folded_product((*span)[2] ^ 0xC2B2AE3D27D4EB4F, (*span)[3] ^ 0x94D049BB133111EB);
}

static inline uint64_t digest_of(const Item *item) {
    uint64_t digest = stirred(item->size, &item->opening);
    for (int64_t start = OPENING; start < item->size; start += OPENING)
        digest = stirred(digest, span_at(item, start));
    return digest;
}

static inline int same_item(const Item *a, const Item *b) {
    Span differences = a->opening ^ b->opening;
    if (a->size > OPENING && a->size == b->size)
        for (int64_t start = OPENING; start < a->size; start += OPENING)
            differences |= *span_at(a, start) ^ *span_at(b, start);
#ifdef __AVX2__
    return _mm256_testz_si256((__m256i)differences, (__m256i)differences) & (a->size == b->size);
#else
    return !(differences[0] | differences[1] | differences[2] | differences[3] | (a->size ^ b->size));
#endif
}
