/* Compares binary files by a sample of their bytes, allowing for rounding. */
#pragma once

#include "base/bytes.h"

/* The whole of a small file, and else blocks that are spread evenly over it. */
void output_binary_sample(int file, uint64_t size, struct bytes *sample);

/* Marks, in an array as long as the sample, the bytes around those in which another run differs. */
void output_binary_mark(const struct bytes *sample, const struct bytes *other, bool *varies);

/* Whether every difference that is not marked is one of rounding, with the samples read as
 * floating-point numbers of one byte order and alignment. They must be equally long. */
bool output_binary_agrees(const struct bytes *sample, const struct bytes *other,
                          const bool *varies);
