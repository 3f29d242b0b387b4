#include "simd.h"
#include "vectors/regression.h"

enum { PARTS = JE_COLUMNS / JE_LANES };
#define EACH_PART for (size_t p = 0, c = 0; p < PARTS; p++, c += JE_LANES)

JE_INLINE void add_members(je_lists lists, int64_t list, const float *rows, vfloat *sum) {
    const uint32_t *member = lists.members + lists.starts[list];
    for (const uint32_t *end = lists.members + lists.starts[list + 1]; member < end; member++) {
        __builtin_prefetch(rows + (size_t)member[JE_AHEAD] * JE_COLUMNS);
        EACH_PART sum[p] += v_load(rows + (size_t)*member * JE_COLUMNS + c);
    }
}

static void measure(const je_system *system, size_t piece, float *size, float *curvature) {
    const je_system s = *system;
    vfloat sizes[PARTS] = {{0}}, curvatures[PARTS] = {{0}};
    for (int64_t word = s.groups_of.pieces[piece]; word < s.groups_of.pieces[piece + 1]; word++)
        EACH_PART {
            const vfloat value = v_load(s.residual + word * JE_COLUMNS + c);
            sizes[p] += s.whole[word] * value * value;
            curvatures[p] += s.diagonal[word] * value * value;
        }
    for (int64_t group = s.words_of.pieces[piece]; group < s.words_of.pieces[piece + 1]; group++) {
        vfloat sum[PARTS] = {{0}};
        add_members(s.words_of, group, s.residual, sum);
        EACH_PART {
            const vfloat weighted = s.weights[group] * sum[p];
            curvatures[p] += weighted * sum[p];
            v_store(s.sums + group * JE_COLUMNS + c, weighted);
        }
    }
    EACH_PART v_store(size + c, sizes[p]), v_store(curvature + c, curvatures[p]);
}

static void advance(const je_system *system, size_t piece, const float *kept, const float *length) {
    const je_system s = *system;
    for (int64_t word = s.groups_of.pieces[piece]; word < s.groups_of.pieces[piece + 1]; word++) {
        vfloat sum[PARTS] = {{0}};
        add_members(s.groups_of, word, s.sums, sum);
        const float inverse = 1 / s.whole[word];
        EACH_PART {
            const size_t at = (size_t)word * JE_COLUMNS + c;
            const vfloat residual = v_load(s.residual + at), old = v_load(kept + c);
            const vfloat direction = residual + old * v_load(s.direction + at);
            const vfloat product =
                inverse * (s.diagonal[word] * residual + sum[p]) + old * v_load(s.product + at);
            v_store(s.direction + at, direction);
            v_store(s.product + at, product);
            v_store(s.solution + at, v_load(s.solution + at) + v_load(length + c) * direction);
            v_store(s.residual + at, residual - v_load(length + c) * product);
        }
    }
}

const je_regression_kernels JE_TABLE(je_regression) = {measure, advance};
