/* Hands out tiles (jetools/wemap/tiling/tiles.py). A stripe's next tile has contexts that the stripe
 * above used in the round before. Waiting for just that one fixes the order of every row's updates,
 * so the result does not depend on who does which tile, or when.
 */
#ifndef JE_WAVEFRONT_H
#define JE_WAVEFRONT_H

#include <stdint.h>

/* A stripe's stage is twice its finished rounds, plus one while a worker has it. Stages are this
 * many integers apart, so that no two share a cache line. */
#define JE_STAGE_STRIDE 32

enum { JE_ALL_TAKEN = -1, JE_NONE_READY = -2 };

/* Takes the next tile of some stripe, looking downwards from stripe `from`; returns the stripe and
 * sets `round`. Unless it is `ordered`, another worker may be using the tile's rows (Hogwild). */
static inline int je_take_tile(int32_t *stages, int stripes, int rounds, int from, int ordered,
                               int *round) {
    int outcome = JE_ALL_TAKEN;
    for (int step = 0; step < stripes; step++) {
        int stripe = (from + stripes - step) % stripes;
        int32_t *own = stages + stripe * JE_STAGE_STRIDE;
        int32_t *above = stages + (stripe + 1) % stripes * JE_STAGE_STRIDE;
        int32_t stage = __atomic_load_n(own, __ATOMIC_RELAXED);
        if (stage >= 2 * rounds - 1) continue;
        outcome = JE_NONE_READY;
        if (stage & 1 || (ordered && __atomic_load_n(above, __ATOMIC_ACQUIRE) < stage)) continue;
        if (__atomic_compare_exchange_n(own, &stage, stage + 1, 0, __ATOMIC_ACQUIRE,
                                        __ATOMIC_RELAXED)) {
            *round = stage / 2;
            return stripe;
        }
    }
    return outcome;
}

static inline void je_finish_tile(int32_t *stages, int stripe, int round) {
    __atomic_store_n(stages + stripe * JE_STAGE_STRIDE, 2 * round + 2, __ATOMIC_RELEASE);
}

#endif
