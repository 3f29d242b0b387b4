/* Word i has z = (vector, bias, 1), and the table gives word j as x = (vector, 1, bias). With
 * s = z . x, the target y, and the weights f if the pair is observed and u if it is not:
 *
 *     2 loss = sum over records of  p_j (f (s - y)^2 - u s^2)  +  sum over all j of  p_j u s^2
 *
 * where p is a word's `precision`. As u is a product of a number for each word, the last sum is a
 * quadratic form in the Gram matrix. A row takes one preconditioned step, of the best length.
 *
 * If both words of a pair step at once, s changes by a + b, and (a + b)^2 <= 2 a^2 + 2 b^2. So the
 * line search counts the pairs within a block twice, and the block as a whole cannot overshoot.
 */
#include "counting/compact.h"
#include "wemap/als.h"
#include "wemap/table.h"

enum {
    /* The records whose rows are scored, and then added up while they are still in the L1 cache. */
    CHUNK = 64,
    PREFETCH_RECORDS = 32,
    /* The line search takes this many of a row's records, and about as many again of the others,
     * but at least one in `SPARSEST_SAMPLE`. */
    EXACT_RECORDS = 256,
    SPARSEST_SAMPLE = 8,
    /* The rows of the default --dim, for which there is a version with constant sizes. */
    DEFAULT_BYTES = 128,
    DEFAULT_VECTORS = (100 + VECTOR_BYTES - 1) / VECTOR_BYTES
};
/* The parts of the workspace's `dense`: four with a row for each member, and two single rows. */
enum { POINTS, GRAM_POINTS, DIRECTIONS, GRAM_DIRECTIONS, SINGLES };

JE_INLINE float *dense_row(const je_als_problem *problem, const je_als_workspace *space, int part,
                           size_t member) {
    return space->dense + (part * JE_ALS_GROUP + member) * problem->table_bytes;
}

/* A row's records, and the table that they point into. */
typedef struct {
    const uint32_t *records;
    size_t length;
    const uint8_t *table;
    size_t bytes, vectors;
    int count_bits;
} row_view;

JE_INLINE const uint8_t *table_row(row_view row, size_t number) {
    return row.table + (row.records[number] >> row.count_bits) * row.bytes;
}

JE_INLINE void prefetch_row(row_view row, size_t number) {
    const uint8_t *coming = table_row(row, number);
    for (size_t at = 0; at < row.bytes; at += 64) __builtin_prefetch(coming + at);
}

/* Multiplies each member's row in one part by the Gram matrix, and stores it in the next part. */
static void multiply_by_gram(const je_als_problem *problem, const je_als_workspace *space,
                             int part) {
    const float *from = dense_row(problem, space, part, 0);
    float *to = dense_row(problem, space, part + 1, 0);
    const size_t apart = problem->table_bytes, stride = problem->stride, size = problem->dim + 2;
    for (size_t at = 0; at < stride; at += JE_LANES) {
        vfloat sums[JE_ALS_GROUP] = {{0}};
        for (size_t k = 0; k < size; k++) {
            vfloat column = v_load(problem->gram + k * stride + at);
            UNROLLED for (int m = 0; m < JE_ALS_GROUP; m++) sums[m] += from[m * apart + k] * column;
        }
        UNROLLED for (int m = 0; m < JE_ALS_GROUP; m++) v_store(to + m * apart + at, sums[m]);
    }
}

/* Within 2e-4, by a polynomial in the fraction. That is as exact as the stored counts are, and much
 * quicker than `v_log`. */
JE_INLINE vfloat rough_log2(vfloat x) {
    const int32_t root_half = 0x3f3504f3;
    vint offset = (vint)((vbits)x - (uint32_t)root_half);
    vfloat t = (vfloat)((offset & 0x007fffff) + root_half) - 1.0f;
    vfloat series = (1.44164484f - 0.72495576f * t) + t * t * (0.51866935f - 0.33011342f * t);
    return __builtin_convertvector(offset >> 23, vfloat) + t * series;
}

/* For x <= 0, and within a relative 2e-4. */
JE_INLINE vfloat rough_exp2(vfloat x) {
    const float rounder = 12582912.0f; /* 1.5 * 2^23: the sum's low bits are the nearest integer */
    x = v_max(x, v_splat(-60));
    vfloat shifted = x + rounder, t = x - (shifted - rounder);
    vfloat series = (1.0f + 0.69336904f * t) + t * t * (0.24222054f + 0.05459285f * t);
    return (vfloat)((vbits)series + ((vbits)shifted << 23));
}

typedef struct {
    float bias_gradient, squared_error, weight;
} record_sums;

/* Adds the gradient of the sum over records to `sums`, in the order of `add_rows`. For the line
 * search, `pairs` gets each record's weight and the scale of its context. */
JE_INLINE record_sums add_gradient(const je_als_problem *problem, row_view row, size_t number,
                                   const int16_t *integers, float unit, float *restrict pairs,
                                   float *restrict sums) {
    const vfloat zero = v_splat(0), overlap = v_splat(problem->overlap);
    const je_word *word = problem->words + number;
    const uint32_t block_mask = problem->blocks - 1;
    const float mean_repeats = 1 + problem->overlap / (float)problem->blocks;
    const float bias = word->bias + word->shift, damping = word->damping / problem->x_max;
    const float chance = word->chance * problem->unobserved;
    const float theta = problem->theta, floor = problem->floor, alpha = problem->alpha;
    const int16_t *odds = integers + row.bytes / 2;
    const int dropped = je_dropped_bits(row.count_bits);
    vfloat bias_gradient = zero, squared_error = zero, total_weight = zero;
    for (size_t first = 0; first < row.length; first += CHUNK) {
        size_t count = row.length - first < CHUNK ? row.length - first : CHUNK;
        const uint8_t *rows[CHUNK];
        float products[CHUNK], tails[4 * CHUNK];
        int16_t multipliers[CHUNK];
        for (size_t at = 0; at < count; at += JE_LANES) {
            for (size_t n = at; n < at + JE_LANES; n++) {
                rows[n] = table_row(row, first + n);
                prefetch_row(row, first + n + PREFETCH_RECORDS);
                memcpy(tails + 4 * n, rows[n] + row.bytes - 16, 16);
            }
            v_store(products + at, row_products(rows + at, integers, odds, row.vectors));
        }
        vfloat sizes = zero;
        for (size_t at = 0; at < count; at += JE_LANES) {
            vfloat tail[4];
            v_load_fields(tails + 4 * at, tail);
            vfloat scale = tail[0], score = v_load(products + at) * (scale * unit) + tail[1] + bias;
            vfloat precision = v_select(v_first_lanes((int32_t)(count - at)), tail[2], zero);
            vbits codes;
            memcpy(&codes, row.records + first + at, sizeof codes);
            vint in_block = ((codes >> row.count_bits ^ (uint32_t)number) & block_mask) == 0;
            codes &= (1u << row.count_bits) - 1;
            vfloat counts = (vfloat)((codes << dropped) + JE_SMALLEST_COUNT);
            vfloat fraction = counts * damping * (vfloat)((vbits)tail[3] & 0xffff0000);
            vfloat observed = precision * rough_exp2(alpha * v_min(rough_log2(fraction), zero));
            vfloat unobserved = precision * chance * (vfloat)((vbits)tail[3] << 16);
            vfloat residual = score - (rough_log2(counts + theta) * 0.69314718f - floor);
            vfloat error = observed * residual, taken_back = unobserved * score;
            bias_gradient += error - taken_back;
            squared_error += error * residual - taken_back * score;
            total_weight += observed - unobserved;
            vfloat repeats = 1 + v_select(in_block, overlap, zero);
            v_store(pairs + 2 * (first + at), repeats * observed - mean_repeats * unobserved);
            v_store(pairs + 2 * (first + at) + JE_LANES, scale);
            vfloat multiplier = (error - taken_back) * scale;
            v_store(products + at, multiplier);
            sizes += v_abs(multiplier);
        }
        /* One multiplier may be the whole sum, and must fit in 15 bits. */
        const float worth = (v_sum(sizes) + 1e-30f) / 32700, per_worth = 1 / worth;
        for (size_t at = 0; at < count; at += JE_LANES)
            for (size_t n = 0; n < JE_LANES; n++)
                multipliers[at + n] = (int16_t)nearest(products[at + n] * per_worth);
        size_t v = 0;
        for (; v + 2 <= row.vectors; v += 2)
            add_rows(rows, multipliers, count + count % 2, worth, v * VECTOR_BYTES, 2, sums);
        if (v < row.vectors)
            add_rows(rows, multipliers, count + count % 2, worth, v * VECTOR_BYTES, 1, sums);
    }
    return (record_sums){v_sum(bias_gradient), v_sum(squared_error), v_sum(total_weight)};
}

/* The second derivative of the sum over records along a direction.
 *
 * It only sets the step's length, so a long row's is estimated. Its first contexts, which are the
 * heaviest, are all taken. The others are sampled, and scaled up by their share of the weight. */
JE_INLINE float curvature_along(row_view row, const int16_t *integers, float unit, float bias,
                                const float *pairs) {
    vfloat exact = v_splat(0), sampled = exact, sampled_weight = exact, weight = exact;
    size_t apart = row.length / EXACT_RECORDS;
    apart = apart < 1 ? 1 : apart > SPARSEST_SAMPLE ? SPARSEST_SAMPLE : apart;
    for (size_t at = 0; at < row.length; at += at < EXACT_RECORDS ? JE_LANES : apart * JE_LANES) {
        const uint8_t *rows[JE_LANES];
        for (size_t n = 0; n < JE_LANES; n++) rows[n] = table_row(row, at + n);
        size_t next = at + 2 * apart * JE_LANES;
        for (size_t n = next; apart > 1 && next < row.length && n < next + JE_LANES; n++)
            prefetch_row(row, n);
        vfloat products = row_products(rows, integers, integers + row.bytes / 2, row.vectors);
        vfloat change = products * (v_load(pairs + 2 * at + JE_LANES) * unit) + bias;
        vfloat weights = v_load(pairs + 2 * at);
        if (at < EXACT_RECORDS)
            exact += weights * change * change;
        else
            sampled += weights * change * change, sampled_weight += v_abs(weights);
    }
    for (size_t at = EXACT_RECORDS; at < row.length; at += JE_LANES)
        weight += v_abs(v_load(pairs + 2 * at));
    return v_sum(exact) + v_sum(sampled) * (v_sum(weight) / (v_sum(sampled_weight) + 1e-30f));
}

static size_t records_below(const uint32_t *records, size_t length, uint32_t known, int bits) {
    if (!length || records[length - 1] >> bits < known) return length;
    size_t low = 0;
    while (low < length) {
        size_t middle = (low + length) / 2;
        if (records[middle] >> bits < known)
            low = middle + 1;
        else
            length = middle;
    }
    return low;
}

static void begin_group(const je_als_problem *problem, je_als_workspace *space, size_t first,
                        size_t step, size_t count) {
    const size_t dim = problem->dim, bytes = problem->table_bytes;
    for (size_t member = 0, number = first; member < count; member++, number += step) {
        float *point = dense_row(problem, space, POINTS, member);
        int16_t *integers = space->integers + 2 * member * bytes;
        memcpy(point, problem->vectors + number * dim, dim * sizeof *point);
        point[dim] = point[dim + 1] = 0;
        space->units[member] =
            encode_factor(point, dim, problem->stride, integers, integers + bytes / 2);
        point[dim] = problem->words[number].bias + problem->words[number].shift;
        point[dim + 1] = 1;
    }
    multiply_by_gram(problem, space, POINTS);
}

JE_INLINE void direct(const je_als_problem *problem, je_als_workspace *space, size_t member,
                      size_t number, row_view row) {
    const size_t dim = problem->dim, stride = problem->stride;
    const je_word *word = problem->words + number;
    const float *vector = problem->vectors + number * dim;
    const float *mean = problem->means ? problem->means + number * dim : vector;
    const float *by_gram = dense_row(problem, space, GRAM_POINTS, member);
    float *restrict sums = dense_row(problem, space, SINGLES, 0);
    float *restrict gradient = dense_row(problem, space, SINGLES, 1);
    float *restrict direction = dense_row(problem, space, DIRECTIONS, member);
    int16_t *integers = space->integers + 2 * member * row.bytes;

    memset(sums, 0, row.vectors * VECTOR_BYTES * sizeof *sums);
    record_sums found =
        add_gradient(problem, row, number, integers, space->units[member], space->pairs, sums);
    unzip_sums(sums, row.vectors, gradient);
    const float chance = word->chance * problem->unobserved;
    const float weight = found.weight + chance * problem->gram[dim * stride + dim];
    const float bias_gradient = found.bias_gradient + chance * by_gram[dim];
    const float *point = dense_row(problem, space, POINTS, member);
    found.squared_error += chance * row_dot(point, by_gram, stride);
    space->results[member] = (je_als_result){word->bias, found.squared_error, weight};

    /* The preconditioner is the Hessian that the row would have if its contexts were spread like
     * all words, along uncorrelated axes. Such a matrix has a simple inverse. */
    const float decay = word->decay * problem->decay_share / word->precision;
    const float pull = word->pull / word->precision, floored = weight > 1e-12f ? weight : 1e-12f;
    for (size_t k = 0; k < dim; k++) {
        gradient[k] += chance * by_gram[k] + decay * vector[k] + pull * (vector[k] - mean[k]);
        direction[k] = (gradient[k] - problem->centre[k] * bias_gradient) /
                       (floored * problem->spread[k] + decay + pull);
    }
    memset(gradient + dim, 0, (stride - dim) * sizeof *gradient);
    direction[dim] = 0;
    integers += row.bytes;
    float unit = encode_factor(direction, dim, stride, integers, integers + row.bytes / 2);
    float bias = bias_gradient / floored - row_dot(direction, problem->centre, stride);
    space->slopes[member] = (double)row_dot(gradient, direction, stride) + bias_gradient * bias;
    float square = row_dot(direction, direction, stride);
    space->norms[member] = sqrtf(square);
    space->curvatures[member] = (double)(decay + pull) * square +
                                curvature_along(row, integers, unit, bias, space->pairs);
    direction[dim] = bias;
}

static void find_direction(const je_als_problem *problem, je_als_workspace *space, size_t member,
                           size_t word, const uint32_t *records, size_t length) {
    const int bits = problem->count_bits;
    row_view row = {records,
                    records_below(records, length, problem->known, bits),
                    problem->table,
                    problem->table_bytes,
                    (problem->dim + VECTOR_BYTES - 1) / VECTOR_BYTES,
                    bits};
    if (JE_SPECIALIZE && row.bytes == DEFAULT_BYTES && row.vectors == DEFAULT_VECTORS) {
        row.bytes = DEFAULT_BYTES, row.vectors = DEFAULT_VECTORS;
        direct(problem, space, member, word, row);
    } else {
        direct(problem, space, member, word, row);
    }
}

static void end_group(const je_als_problem *problem, je_als_workspace *space, size_t first,
                      size_t step, size_t count, float *solved) {
    const size_t dim = problem->dim;
    multiply_by_gram(problem, space, DIRECTIONS);
    for (size_t member = 0, number = first; member < count; member++, number += step) {
        const float *direction = dense_row(problem, space, DIRECTIONS, member);
        const float *by_gram = dense_row(problem, space, GRAM_DIRECTIONS, member);
        const float *vector = problem->vectors + number * dim;
        float chance = problem->words[number].chance * problem->unobserved;
        chance *= 1 + problem->overlap / (float)problem->blocks;
        double curvature =
            space->curvatures[member] + chance * row_dot(direction, by_gram, problem->stride);
        float length =
            curvature > 1e-30 ? (float)(problem->relaxation * space->slopes[member] / curvature) : 0;
        float distance = fabsf(length) * space->norms[member];
        if (distance > problem->longest_step) length *= problem->longest_step / distance;
        for (size_t k = 0; k < dim; k++) solved[k] = vector[k] - length * direction[k];
        space->results[member].bias -= length * direction[dim];
        memcpy(solved + dim, space->results + member, sizeof(je_als_result));
        solved += dim + sizeof(je_als_result) / sizeof(float);
    }
}

static void publish(const float *vector, const je_word *word, size_t dim, size_t table_bytes,
                    uint8_t *row, float *factor) {
    uint32_t damping, chance;
    memcpy(&damping, &word->damping, sizeof damping);
    memcpy(&chance, &word->chance, sizeof chance);
    je_table_tail tail = {encode_row(vector, dim, row, factor), word->bias + word->shift,
                          word->precision, damping | chance >> 16};
    memcpy(row + table_bytes - sizeof tail, &tail, sizeof tail);
    factor[dim] = 1, factor[dim + 1] = tail.bias;
    const float root = sqrtf(word->chance * word->precision);
    for (size_t k = 0; k < dim + 2; k++) factor[k] *= root;
}

const je_als_kernels JE_TABLE(je_als) = {begin_group, find_direction, end_group, publish};
