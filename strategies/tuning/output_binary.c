#include "strategies/tuning/output_binary.h"

#include "strategies/tuning/outputs.h"

#include <endian.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

enum { BLOCK = 1024, BLOCKS = 16, WORD = sizeof(float), AROUND = sizeof(double) };

/* Whole numbers and text, read as floating-point numbers, mostly lie outside this range. */
static const double SMALLEST = 1e-30, LARGEST = 1e30;

void output_binary_sample(int file, uint64_t size, struct bytes *sample)
{
    uint8_t block[BLOCK];
    uint64_t all = (size + BLOCK - 1) / BLOCK;
    sample->size = 0;
    for (uint64_t i = 0; i < BLOCKS && i < all; i++) {
        ssize_t got = pread(file, block, BLOCK,
                            (off_t)(BLOCK * (all > BLOCKS ? i * (all - 1) / (BLOCKS - 1) : i)));
        if (got > 0)
            bytes_put(sample, block, (size_t)got);
    }
}

void output_binary_mark(const struct bytes *sample, const struct bytes *other, bool *varies)
{
    for (size_t i = 0; i < sample->size; i++)
        if (i >= other->size || sample->data[i] != other->data[i])
            for (size_t k = i < AROUND ? 0 : i - AROUND + 1; k < i + AROUND && k < sample->size;
                 k++)
                varies[k] = true;
}

static double value_at(const uint8_t *data, size_t width, bool big)
{
    union {
        uint32_t short_bits;
        uint64_t long_bits;
        float short_value;
        double long_value;
    } number = {.long_bits = 0};
    memcpy(&number, data, width);
    if (width == WORD) {
        number.short_bits = big ? be32toh(number.short_bits) : le32toh(number.short_bits);
        return number.short_value;
    }
    number.long_bits = big ? be64toh(number.long_bits) : le64toh(number.long_bits);
    return number.long_value;
}

static bool is_plausible(double value)
{
    return value == 0 || (fabs(value) > SMALLEST && fabs(value) < LARGEST);
}

static bool is_rounding(const struct bytes *a, const struct bytes *b, size_t at, size_t width,
                        bool big)
{
    if (at > a->size || at + width > a->size)
        return false;
    double x = value_at(a->data + at, width, big), y = value_at(b->data + at, width, big);
    return is_plausible(x) && is_plausible(y) &&
           (fabs(x - y) <= (width == WORD ? SINGLE_TOLERANCE : OUTPUT_TOLERANCE) * fabs(x) ||
            (width > WORD && output_is_noise(x) && output_is_noise(y)));
}

/* Records of Fortran put doubles at any multiple of four bytes. */
static bool agrees_as(const struct bytes *a, const struct bytes *b, const bool *varies,
                      size_t phase, bool big)
{
    for (size_t i = 0; i < a->size; i++) {
        if (a->data[i] == b->data[i] || varies[i])
            continue;
        size_t word = i - (i + WORD - phase) % WORD;
        if (!is_rounding(a, b, word, WORD, big) && !is_rounding(a, b, word, sizeof(double), big) &&
            !is_rounding(a, b, word - WORD, sizeof(double), big))
            return false;
    }
    return true;
}

bool output_binary_agrees(const struct bytes *sample, const struct bytes *other, const bool *varies)
{
    /* Only a header of text shifts the numbers. */
    size_t text = 0;
    while (text < sample->size && sample->data[text] >= ' ' && sample->data[text] < 0x7f)
        text++;
    for (size_t phase = 0; phase < (text >= AROUND || sample->data[0] == '#' ? WORD : 1); phase++)
        if (agrees_as(sample, other, varies, phase, false) ||
            agrees_as(sample, other, varies, phase, true))
            return true;
    return false;
}
