#include "simd.h"
#include "vectors/nearest.h"

/* The scores of ROWS rows and WIDTH vectors of queries fill most of the registers. */
enum { ROWS = 6, WIDTH = JE_LANES == 16 ? 4 : 2 };
/* So many rows stay in the cache while all the queries pass over them. */
enum { BLOCK_ROWS = 64 * ROWS };

JE_INLINE int is_worse(float score, int64_t owner, float other_score, int64_t other) {
    return score < other_score || (score == other_score && owner > other);
}

/* A query's places are a heap with the worst on top, which a new owner pushes out. */
static void offer(const je_candidates *c, const je_queries *q, size_t query, size_t row, float score) {
    int64_t *found = q->found + query * q->count;
    float *scores = q->scores + query * q->count;
    const int64_t owner = c->owners[row];
    if (owner == q->skipped[query]) return;
    size_t place = 0;
    if (row && c->owners[row - 1] == owner) {
        while (place < q->count && found[place] != owner) place++;
        if (place == q->count) place = 0;
        else if (scores[place] >= score) return;
    }
    for (size_t child; (child = 2 * place + 1) < q->count; place = child) {
        if (child + 1 < q->count)
            child += (size_t)is_worse(scores[child + 1], found[child + 1], scores[child], found[child]);
        if (!is_worse(scores[child], found[child], score, owner)) break;
        scores[place] = scores[child], found[place] = found[child];
    }
    scores[place] = score, found[place] = owner;
    q->floors[query] = scores[0];
}

JE_INLINE int any_lane(vint mask) { return v_sum(v_select(mask, v_splat(1), v_splat(0))) > 0; }

JE_INLINE void score_tile(const je_candidates *c, const je_queries *q, size_t row, int rows,
                          size_t query, int width) {
    const size_t dim = c->dim;
    const float *panel = q->panels + query / JE_PANEL * JE_PANEL * dim + query % JE_PANEL;
    const float *values = c->rows + row * dim;
    vfloat sums[ROWS][WIDTH] = {{{0}}};
    for (size_t k = 0; k < dim; k++, panel += JE_PANEL)
        for (int r = 0; r < rows; r++)
            for (int w = 0; w < width; w++)
                sums[r][w] += values[(size_t)r * dim + k] * v_load(panel + w * JE_LANES);
    float scores[ROWS][WIDTH * JE_LANES];
    vint above[WIDTH] = {{0}}, any = {0};
    for (int w = 0; w < width; w++) {
        for (int r = 0; r < rows; r++) {
            const vfloat score = sums[r][w] * c->scales[row + (size_t)r];
            above[w] |= score > v_load(q->floors + query + w * JE_LANES);
            v_store(scores[r] + w * JE_LANES, score);
        }
        any |= above[w];
    }
    if (!any_lane(any)) return;
    for (int w = 0; w < width; w++) {
        if (!any_lane(above[w])) continue;
        for (size_t lane = 0, n = (size_t)w * JE_LANES; lane < JE_LANES; lane++, n++)
            for (size_t r = 0; above[w][lane] && r < (size_t)rows; r++)
                if (scores[r][n] > q->floors[query + n]) offer(c, q, query + n, row + r, scores[r][n]);
    }
}

JE_INLINE void score_block(const je_candidates *c, const je_queries *q, size_t row, size_t end,
                           size_t query, int width) {
    for (; row + ROWS <= end; row += ROWS) score_tile(c, q, row, ROWS, query, width);
    for (; row < end; row++) score_tile(c, q, row, 1, query, width);
}

static void search(const je_candidates *c, const je_queries *q) {
    for (size_t row = 0; row < c->size; row += BLOCK_ROWS) {
        const size_t end = row + BLOCK_ROWS < c->size ? row + BLOCK_ROWS : c->size;
        size_t query = 0;
        for (; query + JE_LANES < q->size; query += WIDTH * JE_LANES)
            score_block(c, q, row, end, query, WIDTH);
        if (query < q->size) score_block(c, q, row, end, query, 1);
    }
}

const je_nearest_kernels JE_TABLE(je_nearest) = {search};
