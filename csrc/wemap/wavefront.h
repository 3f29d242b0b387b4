/* Hands out tiles. In round r, word block p meets context block p + r (mod the number of blocks),
 * which block p + 1 used in the round before. Waiting for just that neighbour fixes the order in
 * which every row is updated, so the result does not depend on who does which tile, or when.
 */
#ifndef JE_WAVEFRONT_H
#define JE_WAVEFRONT_H

#include <stdint.h>

/* A block's stage is twice its finished rounds, plus one while a worker has it. Stages are this
 * many integers apart, so that no two share a cache line. */
#define JE_STAGE_STRIDE 32

enum { JE_ALL_TAKEN = -1, JE_NONE_READY = -2 };

/* Takes the next tile of some block, looking downwards from block `from`; returns the block and
 * sets `round`. If not `ordered`, the tile's contexts may be in use by another worker (Hogwild). */
static inline int je_take_tile(int32_t *stages, int blocks, int rounds, int from, int ordered,
                               int *round) {
    int outcome = JE_ALL_TAKEN;
    for (int step = 0; step < blocks; step++) {
        int block = (from + blocks - step) % blocks;
        int32_t *own = stages + block * JE_STAGE_STRIDE;
        int32_t *next = stages + (block + 1) % blocks * JE_STAGE_STRIDE;
        int32_t stage = __atomic_load_n(own, __ATOMIC_RELAXED);
        if (stage >= 2 * rounds - 1) continue;
        outcome = JE_NONE_READY;
        if (stage & 1 || (ordered && __atomic_load_n(next, __ATOMIC_ACQUIRE) < stage)) continue;
        if (__atomic_compare_exchange_n(own, &stage, stage + 1, 0, __ATOMIC_ACQUIRE,
                                        __ATOMIC_RELAXED)) {
            *round = stage / 2;
            return block;
        }
    }
    return outcome;
}

static inline void je_finish_tile(int32_t *stages, int block, int round) {
    __atomic_store_n(stages + block * JE_STAGE_STRIDE, 2 * round + 2, __ATOMIC_RELEASE);
}

#endif
