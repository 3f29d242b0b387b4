#include <math.h>

#include "senses/senses.h"
#include "simd.h"

enum { WIDTH = 2 * JE_REACH, GROUPS = JE_MOST_GROUPS };
/* The words within this distance are a use's inner context, and the others its outer one. */
enum { INNER = 2 };
/* The inner contexts' part in the likeness of two groups. They had no say in forming the groups, and
   they stay alike when one meaning serves two subjects. */
static const float INNER_PART = 0.7f;
/* Two senses' inner contexts must differ by this many times the `doubt`, or chance could explain it. */
static const float CLEAR_DIFFERENCE = 4;
/* The steps of k-means, and the uses that are tried as the start of each centroid. */
enum { STEPS = 3, TRIES = 8 };
/* So many SIMD vectors of a context are summed in registers at once. */
enum { STRIP = 7 };
/* So many uses are compared with all the centroids at once. */
enum { PARTS = GROUPS / JE_LANES, TOGETHER = 8 / PARTS };

#define EACH_VECTOR(at) for (size_t at = 0; at < stride; at += JE_LANES)

JE_INLINE vfloat load_bytes(const int8_t *from) {
    int32_t wide[JE_LANES];
    vint whole;
    for (size_t lane = 0; lane < JE_LANES; lane++) wide[lane] = from[lane];
    memcpy(&whole, wide, sizeof whole);
    return __builtin_convertvector(whole, vfloat);
}

JE_INLINE void add_strip(const je_context_space *space, const int32_t *ids, size_t count, size_t at,
                         int vectors, float *sum) {
    vfloat sums[STRIP] = {{0}};
    for (int k = 0; k < vectors; k++) sums[k] = v_load(sum + at + k * JE_LANES);
    for (size_t n = 0; n < count; n++) {
        /* There is no branch, as the missing ids cannot be predicted. */
        const size_t word = ids[n] < 0 ? 0 : (size_t)ids[n];
        const float weight = space->weights[word] * (float)(ids[n] >= 0);
        const int8_t *row = space->rows + word * space->bytes + at;
#pragma GCC unroll 8
        for (int k = 0; k < vectors; k++) sums[k] += weight * load_bytes(row + k * JE_LANES);
    }
    for (int k = 0; k < vectors; k++) v_store(sum + at + k * JE_LANES, sums[k]);
}

static void add_words(const je_context_space *space, const int32_t *ids, size_t count, float *sum) {
    size_t at = 0;
    for (; at + STRIP * JE_LANES <= space->stride; at += STRIP * JE_LANES)
        add_strip(space, ids, count, at, STRIP, sum);
    for (; at < space->stride; at += JE_LANES) add_strip(space, ids, count, at, 1, sum);
}

JE_INLINE void fetch_words(const je_context_space *space, const int32_t *window) {
    for (size_t n = 0; n < WIDTH; n++) {
        const size_t word = window[n] < 0 ? 0 : (size_t)window[n];
        for (size_t at = 0; at < space->bytes; at += 64)
            __builtin_prefetch(space->rows + word * space->bytes + at);
    }
}

JE_INLINE void add_row(float *sum, const float *row, float weight, size_t stride) {
    EACH_VECTOR(at) v_store(sum + at, v_load(sum + at) + weight * v_load(row + at));
}

JE_INLINE void normalize(float *row, size_t stride) {
    const float square = row_dot(row, row, stride), scale = square > 0 ? 1 / sqrtf(square) : 0;
    EACH_VECTOR(at) v_store(row + at, scale * v_load(row + at));
}

/* The uses of one word, each with three unit contexts and the number of its group or sense. */
typedef struct {
    float *inner, *outer, *whole;
    int32_t *labels;
    const int64_t *documents;
    size_t count, stride;
} uses;

/* Moves `most` evenly spaced uses of those from `first` to `end` to the place `to`, or all if they are
   fewer. It returns the place after them. */
static size_t thin(const int32_t **windows, int64_t *documents, size_t first, size_t end, size_t most,
                   size_t to) {
    const size_t size = end - first, kept = size < most ? size : most;
    for (size_t n = 0; n < kept; n++, to++)
        windows[to] = windows[first + n * size / kept], documents[to] = documents[first + n * size / kept];
    return to;
}

static void describe(const je_context_space *space, const int32_t **windows, const uses *u) {
    const size_t stride = u->stride;
    for (size_t n = 0; n < u->count; n++) {
        if (n + 6 < u->count)
            __builtin_prefetch(windows[n + 6]), __builtin_prefetch(windows[n + 6] + WIDTH - 1);
        if (n + 2 < u->count) fetch_words(space, windows[n + 2]);
        float *inner = u->inner + n * stride, *outer = u->outer + n * stride, *whole = u->whole + n * stride;
        EACH_VECTOR(at) v_store(inner + at, v_splat(0)), v_store(outer + at, v_splat(0));
        add_words(space, windows[n], JE_REACH - INNER, outer);
        add_words(space, windows[n] + JE_REACH - INNER, 2 * INNER, inner);
        add_words(space, windows[n] + JE_REACH + INNER, JE_REACH - INNER, outer);
        EACH_VECTOR(at) v_store(whole + at, v_load(inner + at) + v_load(outer + at));
        normalize(inner, stride), normalize(outer, stride), normalize(whole, stride);
    }
}

/* Sums the `points` by their labels. */
static void sum_groups(const uses *u, const float *points, size_t groups, float *sums, float *sizes) {
    memset(sums, 0, groups * u->stride * sizeof *sums);
    memset(sizes, 0, groups * sizeof *sizes);
    for (size_t n = 0; n < u->count; n++) {
        add_row(sums + (size_t)u->labels[n] * u->stride, points + n * u->stride, 1, u->stride);
        sizes[u->labels[n]] += 1;
    }
}

/* Labels each point by its highest product with a centroid, less that centroid's offset. It reads up to
   TOGETHER points past the last. */
static void assign(const uses *u, const float *points, const float *centroids, const float *offsets,
                   size_t groups, float *columns) {
    const size_t stride = u->stride;
    float starts[GROUPS];
    for (size_t g = 0; g < GROUPS; g++) {
        starts[g] = g < groups ? -offsets[g] : -INFINITY;
        for (size_t k = 0; k < stride; k++)
            columns[k * GROUPS + g] = g < groups ? centroids[g * stride + k] : 0;
    }
    for (size_t first = 0; first < u->count; first += TOGETHER) {
        vfloat sums[TOGETHER][PARTS];
        for (size_t n = 0; n < TOGETHER; n++)
            for (size_t p = 0; p < PARTS; p++) sums[n][p] = v_load(starts + p * JE_LANES);
        for (size_t k = 0; k < stride; k++)
            for (size_t n = 0; n < TOGETHER; n++)
                for (size_t p = 0; p < PARTS; p++)
                    sums[n][p] += points[(first + n) * stride + k] *
                                  v_load(columns + k * GROUPS + p * JE_LANES);
        float scores[TOGETHER][GROUPS];
        for (size_t n = 0; n < TOGETHER; n++)
            for (size_t p = 0; p < PARTS; p++) v_store(scores[n] + p * JE_LANES, sums[n][p]);
        /* Scores are within 4 of zero. Once positive, they order as their bits do, the last four of
           which can then carry the label through a search without branches. */
        for (size_t n = 0; n < TOGETHER; n++) {
            int32_t best = 0;
            for (int32_t g = 0; g < GROUPS; g++) {
                const float score = scores[n][g] + 4;
                int32_t bits;
                memcpy(&bits, &score, sizeof bits);
                bits = (bits & ~(GROUPS - 1)) | g;
                best = bits > best ? bits : best;
            }
            u->labels[first + n] = best & (GROUPS - 1);
        }
    }
}

/* Spherical k-means on the outer contexts. Each centroid starts from the use that is least like the
   earlier ones, among a few that are spread over the text. */
static void group_uses(const uses *u, size_t groups, float *centroids, float *columns) {
    const size_t stride = u->stride;
    const float offsets[GROUPS] = {0};
    float sizes[GROUPS];
    for (size_t g = 0; g < groups; g++) {
        float lowest = INFINITY;
        for (size_t n = 0; n < TRIES; n++) {
            const float *point = u->outer + (n * groups + g) * u->count / (TRIES * groups) * stride;
            float highest = row_dot(point, point, stride) > 0 ? -1 : 2;
            for (size_t h = 0; h < g; h++)
                highest = fmaxf(highest, row_dot(point, centroids + h * stride, stride));
            if (highest < lowest)
                lowest = highest, memcpy(centroids + g * stride, point, stride * sizeof *point);
        }
    }
    for (int step = 1;; step++) {
        assign(u, u->outer, centroids, offsets, groups, columns);
        if (step == STEPS) return;
        sum_groups(u, u->outer, groups, centroids, sizes);
        for (size_t g = 0; g < groups; g++) normalize(centroids + g * stride, stride);
    }
}

/* For two groups, the sum of the products of their points and the number of those products. Two uses in
   one document are alike whatever they mean, so only pairs from different documents count. */
typedef struct {
    float sums[GROUPS][GROUPS], pairs[GROUPS][GROUPS];
} products;

static void cross_products(const uses *u, const float *points, size_t groups, float *sums, float *sizes,
                           products *out) {
    const size_t stride = u->stride;
    sum_groups(u, points, groups, sums, sizes);
    for (size_t g = 0; g < groups; g++)
        for (size_t h = 0; h <= g; h++) {
            out->sums[g][h] = out->sums[h][g] = row_dot(sums + g * stride, sums + h * stride, stride);
            out->pairs[g][h] = out->pairs[h][g] = sizes[g] * sizes[h];
        }
    for (size_t n = 0; n < u->count; n++)
        for (size_t m = n; m < u->count && u->documents[m] == u->documents[n]; m++) {
            const float product = row_dot(points + n * stride, points + m * stride, stride);
            const int32_t g = u->labels[n], h = u->labels[m];
            out->sums[g][h] -= product, out->pairs[g][h] -= 1;
            if (m > n) out->sums[h][g] -= product, out->pairs[h][g] -= 1;
        }
}

/* The mean product, raised by `doubt` times its rough standard error. Groups whose products are mostly
   noise then count as alike. */
JE_INLINE float raised_mean(const products *p, size_t g, size_t h, float doubt) {
    const float pairs = fmaxf(p->pairs[g][h], 1);
    return p->sums[g][h] / pairs + doubt / sqrtf(pairs);
}

static float cosine(const products *p, size_t g, size_t h, float doubt) {
    const float least = doubt / sqrtf(fmaxf(p->pairs[g][h], 1));
    const float own = fmaxf(raised_mean(p, g, g, doubt), least);
    const float other = fmaxf(raised_mean(p, h, h, doubt), least);
    return fminf(raised_mean(p, g, h, doubt) / sqrtf(own * other), 1);
}

/* Sets of groups, each of which goes by its first member. `likeness` is the mean over their uses. */
typedef struct {
    float likeness[GROUPS][GROUPS], sizes[GROUPS];
    size_t set_of[GROUPS], groups, count;
} sets;

static void join(sets *s, size_t into, size_t from) {
    const float share = s->sizes[from] / (s->sizes[from] + s->sizes[into]);
    for (size_t g = 0; g < s->groups; g++) {
        s->likeness[into][g] += share * (s->likeness[from][g] - s->likeness[into][g]);
        s->likeness[g][into] = s->likeness[into][g];
        if (s->set_of[g] == from) s->set_of[g] = into;
    }
    s->sizes[into] += s->sizes[from], s->sizes[from] = 0, s->count--;
}

/* The two sets to join next, and their likeness. A set under `fewest` uses goes first, with likeness 1. */
static float next_pair(const sets *s, float fewest, size_t *into, size_t *from) {
    size_t small = GROUPS;
    for (size_t g = 0; g < s->groups; g++)
        if (s->sizes[g] > 0 && s->sizes[g] < (small < GROUPS ? s->sizes[small] : fewest)) small = g;
    float best = -INFINITY;
    for (size_t g = 0; g < s->groups; g++)
        for (size_t h = 0; h < s->groups && s->sizes[g] > 0 && (small == GROUPS || small == g); h++)
            if (h != g && s->sizes[h] > 0 && !(s->likeness[g][h] <= best))
                best = s->likeness[g][h], *into = h, *from = g;
    return small < GROUPS ? 1 : best;
}

/* The mean product of a context in set `a` and one in set `b`. */
static float mean_product(const sets *s, const products *p, size_t a, size_t b) {
    float sum = 0, pairs = 0;
    for (size_t g = 0; g < s->groups; g++)
        for (size_t h = 0; h < s->groups; h++)
            if (s->set_of[g] == a && s->set_of[h] == b) sum += p->sums[g][h], pairs += p->pairs[g][h];
    return sum / fmaxf(pairs, 1);
}

/* Whether the squared distance between the means of two sets is far more than chance would give. */
static int clearly_differ(const sets *s, const products *p, size_t a, size_t b, float doubt) {
    const float square = mean_product(s, p, a, a) + mean_product(s, p, b, b) - 2 * mean_product(s, p, a, b);
    return square > CLEAR_DIFFERENCE * doubt * (1 / s->sizes[a] + 1 / s->sizes[b]);
}

static void mean_contexts(const uses *u, size_t senses, float *means, float *sizes, float *offsets) {
    const size_t stride = u->stride;
    sum_groups(u, u->whole, senses, means, sizes);
    for (size_t s = 0; s < senses; s++) {
        float *mean = means + s * stride;
        EACH_VECTOR(at) v_store(mean + at, v_load(mean + at) / fmaxf(sizes[s], 1));
        offsets[s] = row_dot(mean, mean, stride) / 2;
    }
}

/* Fits each sense as a Gaussian, with the variance that the uses have along the lines between senses. */
static void fit_senses(const uses *u, size_t senses, float *axes, float *columns, je_verdict out) {
    const size_t stride = u->stride;
    float sizes[GROUPS], offsets[GROUPS], variance = 0;
    mean_contexts(u, senses, out.means, sizes, offsets);
    assign(u, u->whole, out.means, offsets, senses, columns);
    mean_contexts(u, senses, out.means, sizes, offsets);
    for (size_t s = 0; s < senses; s++) {
        float *axis = axes + s * stride, centres[GROUPS];
        memcpy(axis, out.means + s * stride, stride * sizeof *axis);
        for (size_t t = 0; t < senses; t++) add_row(axis, out.means + t * stride, -1 / (float)senses, stride);
        normalize(axis, stride);
        for (size_t t = 0; t < senses; t++) centres[t] = row_dot(axis, out.means + t * stride, stride);
        for (size_t n = 0; n < u->count; n++) {
            const float deviation = row_dot(axis, u->whole + n * stride, stride) - centres[u->labels[n]];
            variance += deviation * deviation / (float)(u->count * senses);
        }
        out.priors[s] = (sizes[s] + 1) / (float)(u->count + senses);
    }
    *out.sharpness = 1 / fmaxf(variance, 1e-3f);
}

static void judge(const je_context_space *space, const je_sense_rule *rule, const int32_t **windows,
                  int64_t *documents, size_t drawn, float *work, je_verdict out) {
    size_t count = 0;
    for (size_t first = 0, end; first < drawn; first = end) {
        for (end = first + 1; end < drawn && documents[end] == documents[first];) end++;
        count = thin(windows, documents, first, end, rule->uses_per_document, count);
    }
    count = thin(windows, documents, 0, count, rule->most_uses, 0);
    *out.senses = count >= rule->fewest_uses;
    if (!*out.senses) return;

    const size_t stride = space->stride, block = (rule->most_uses + 8) * stride;
    float *sums = work + 3 * block, *columns = sums + GROUPS * stride;
    const uses u = {work, work + block, work + 2 * block, (int32_t *)(columns + GROUPS * stride),
                    documents, count, stride};
    describe(space, windows, &u);
    const size_t wanted = count / rule->uses_per_group + 2;
    sets s = {.groups = wanted < GROUPS ? wanted : GROUPS};
    group_uses(&u, s.groups, sums, columns);

    products inner, whole;
    cross_products(&u, u.inner, s.groups, sums, s.sizes, &inner);
    cross_products(&u, u.whole, s.groups, sums, s.sizes, &whole);
    for (size_t g = 0; g < s.groups; g++) {
        s.set_of[g] = g, s.count += s.sizes[g] > 0;
        for (size_t h = 0; h < s.groups; h++)
            s.likeness[g][h] = INNER_PART * cosine(&inner, g, h, rule->doubt) +
                               (1 - INNER_PART) * cosine(&whole, g, h, rule->doubt);
    }

    /* The sets are joined to the end. The senses are those from before the first join that is too unlike. */
    const float fewest = fmaxf(rule->smallest_share * (float)count, (float)rule->fewest_in_sense);
    sets senses = {.count = 0};
    int differ = 0;
    *out.likeness = 1;
    while (s.count > 1) {
        size_t into = 0, from = 0;
        *out.likeness = next_pair(&s, fewest, &into, &from);
        differ = clearly_differ(&s, &inner, into, from, rule->doubt);
        if (!senses.count && differ && s.count <= JE_MOST_SENSES && *out.likeness < rule->further_sense)
            senses = s;
        *out.focus = (s.sizes[into] * mean_product(&s, &whole, into, into) +
                      s.sizes[from] * mean_product(&s, &whole, from, from)) / (float)count;
        join(&s, into, from);
    }
    if (!senses.count || !differ || !(*out.likeness < rule->second_sense)) return;

    int32_t numbers[GROUPS], found = 0;
    for (size_t g = 0; g < senses.groups; g++) numbers[g] = senses.sizes[g] > 0 ? found++ : 0;
    for (size_t n = 0; n < count; n++) u.labels[n] = numbers[senses.set_of[u.labels[n]]];
    *out.senses = found;
    fit_senses(&u, (size_t)found, sums, columns, out);
}

static void tag(const je_context_space *space, const je_stored_senses *stored, const uint32_t *words,
                const int32_t *windows, size_t count, float *point, int64_t *rows, float *confidences) {
    const size_t stride = space->stride;
    for (size_t use = 0; use < count; use++, windows += WIDTH) {
        if (use + 2 < count) {
            const int64_t *bounds = stored->starts + words[use + 2];
            fetch_words(space, windows + 2 * WIDTH);
            row_prefetch_to_read(stored->means + (size_t)bounds[0] * stride,
                                 (size_t)(bounds[1] - bounds[0]) * stride);
        }
        EACH_VECTOR(at) v_store(point + at, v_splat(0));
        add_words(space, windows, WIDTH, point);
        normalize(point, stride);
        /* Every use has length 1, though one with few known words around it is mostly noise. */
        int known = 0;
        for (size_t n = 0; n < WIDTH; n++) known += windows[n] >= 0;
        const float trust = sqrtf((float)known / WIDTH);
        float best = -INFINITY, total = 0;
        rows[use] = stored->starts[words[use]];
        for (int64_t s = rows[use]; s < stored->starts[words[use] + 1]; s++) {
            const float fit = row_dot(point, stored->means + (size_t)s * stride, stride) - stored->offsets[s];
            const float score = trust * stored->sharpness[s] * fit + stored->logs[s];
            const float odds = expf(-fabsf(score - best));
            if (score > best) best = score, total = total * odds + 1, rows[use] = s;
            else total += odds;
        }
        confidences[use] = 1 / total;
    }
}

const je_sense_kernels JE_TABLE(je_senses) = {judge, tag};
