/* Walker's alias method: one look-up draws from any fixed distribution. */
#ifndef JE_ALIAS_H
#define JE_ALIAS_H

#include "random.h"

typedef struct {
    uint32_t threshold, other;
} je_alias_cell;

/* `heights` are the chances, scaled to a mean of 1. They are used up. */
static inline void je_fill_aliases(double *heights, uint32_t size, je_alias_cell *cells) {
    for (uint32_t n = 0; n < size; n++) cells[n] = (je_alias_cell){0, n};
    uint32_t tall = 0;
    for (uint32_t n = 0; n < size; n++) {
        /* A tall column that drops below 1 behind n would be missed, so it is topped up now. */
        for (uint32_t low = n; low <= n && heights[low] < 1; low = tall) {
            while (tall < size && heights[tall] < 1) tall++;
            if (tall == size) return;
            cells[low] = (je_alias_cell){(uint32_t)(heights[low] * 0x1p32), tall};
            heights[tall] -= 1 - heights[low];
        }
    }
}

JE_INLINE uint32_t je_alias_column(uint32_t size, uint64_t bits) {
    return (uint32_t)((bits >> 32) * size >> 32);
}

JE_INLINE uint32_t je_alias_of(const je_alias_cell *cells, uint32_t size, uint64_t bits) {
    uint32_t column = je_alias_column(size, bits);
    je_alias_cell cell = cells[column];
    /* A mask, because a branch here could not be predicted. */
    uint32_t own = -(uint32_t)((uint32_t)bits < cell.threshold);
    return (column & own) | (cell.other & ~own);
}

JE_INLINE uint32_t je_draw_alias(const je_alias_cell *cells, uint32_t size, uint64_t *random) {
    return je_alias_of(cells, size, je_random(random));
}

#endif
