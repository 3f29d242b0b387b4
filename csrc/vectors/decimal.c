#include "vectors/decimal.h"

#include <math.h>
#include <stdbool.h>

/* Halfway between the largest float and 2^128: from here on, a double rounds to infinity. */
#define FLOAT_LIMIT 0x1.ffffffp127

static bool is_digit(uint8_t byte) { return byte >= '0' && byte <= '9'; }

static bool is_blank(uint8_t byte) { return byte == ' ' || byte == '\t' || byte == '\r'; }

/* value * 10^exponent, rounded once if the power is one that a double holds exactly. */
static double scaled(double value, int exponent) {
    static const double powers[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                    1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                    1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
    for (; exponent > 22; exponent -= 22) value *= 1e22;
    for (; exponent < -22; exponent += 22) value /= 1e22;
    return exponent < 0 ? value / powers[-exponent] : value * powers[exponent];
}

static const uint8_t *read_digits(const uint8_t *at, uint64_t *number) {
    for (; is_digit(*at); at++) *number = *number * 10 + (uint64_t)(*at - '0');
    return at;
}

/* Returns where the number ends; NULL if there is none, or it has too many digits for 64 bits. */
static const uint8_t *parse_number(const uint8_t *at, float *value) {
    bool negative = *at == '-';
    at += negative | (*at == '+');
    const uint8_t *start = at;
    uint64_t mantissa = 0, power = 0;
    at = read_digits(at, &mantissa);
    ptrdiff_t digits = at - start, decimals = 0, zeros = 0;
    if (*at == '.') {
        const uint8_t *fraction = ++at;
        if (digits <= 1 && mantissa == 0) {
            while (*at == '0') at++;
            zeros = digits + (at - fraction);
        }
        at = read_digits(at, &mantissa);
        decimals = at - fraction;
    }
    /* Any 19 digits fit in 64 bits. The limit on decimals keeps the exponent small. */
    if (digits + decimals == 0 || digits + decimals - zeros > 19 || decimals > 99) return NULL;
    int exponent = -(int)decimals;
    if (*at == 'e' || *at == 'E') {
        bool small = *++at == '-';
        start = at += small | (*at == '+');
        at = read_digits(at, &power);
        if (at == start || at - start > 3) return NULL;
        exponent += small ? -(int)power : (int)power;
    }
    double size = scaled((double)mantissa, exponent);
    if (size >= FLOAT_LIMIT) return NULL;
    *value = (float)size * (float)(1 - 2 * negative);
    return at;
}

size_t je_parse_row(const uint8_t *line, size_t dim, float *row) {
    const uint8_t *at = line;
    while (*at != '\n' && !is_blank(*at)) at++;
    size_t word_length = (size_t)(at - line);
    for (size_t i = 0; i < dim; i++) {
        if (!is_blank(*at)) return 0;
        while (is_blank(*at)) at++;
        if (!(at = parse_number(at, &row[i]))) return 0;
    }
    while (is_blank(*at)) at++;
    return *at == '\n' ? word_length : 0;
}

/* Writes at least `count` digits, with a point before the last `decimals` of them. */
static uint8_t *write_digits(uint64_t number, int count, int decimals, uint8_t *at) {
    uint8_t reversed[24];
    int length = 0;
    for (; number || length < count; number /= 10) reversed[length++] = (uint8_t)('0' + number % 10);
    for (; length; length--) {
        if (length == decimals) *at++ = '.';
        *at++ = reversed[length - 1];
    }
    return at;
}

static uint8_t *format_number(float value, uint8_t *at) {
    if (signbit(value)) *at++ = '-';
    float size = fabsf(value);
    if (size == 0) return write_digits(0, 2, 1, at);
    /* Start from six or seven significant digits; nine always identify a float.
       0.30103 is log10(2). */
    int exponent = (int)floor(ilogbf(size) * 0.30103) - 5;
    uint64_t mantissa;
    for (;; exponent--) {
        mantissa = (uint64_t)(scaled(size, -exponent) + 0.5);
        double read_back = scaled((double)mantissa, exponent);
        if (read_back < FLOAT_LIMIT && (float)read_back == size) break;
    }
    /* Drop trailing zeros, but keep one decimal, as in "1.0". */
    for (; mantissa % 10 == 0 && exponent != -1; mantissa /= 10) exponent++;
    /* With more than 13 decimals, the plain form could outgrow JE_DECIMAL_BYTES. */
    if (exponent < 0 && exponent >= -13) return write_digits(mantissa, 1 - exponent, -exponent, at);
    at = write_digits(mantissa, 1, 0, at);
    *at++ = 'e';
    if (exponent < 0) *at++ = '-';
    return write_digits((uint64_t)(exponent < 0 ? -exponent : exponent), 1, 0, at);
}

size_t je_format_row(const float *row, size_t dim, uint8_t separator, uint8_t *text) {
    uint8_t *at = text;
    for (size_t i = 0; i < dim; i++) {
        /* Callers refuse such values; this only keeps the search for digits finite. */
        at = format_number(isfinite(row[i]) ? row[i] : 0, at);
        *at++ = separator;
    }
    return (size_t)(at - text);
}
