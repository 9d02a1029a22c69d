/* Compares doubles. cmocka's own assertion rounds them to floats, and lets NaN pass. */
#pragma once

#include "base_support.h"

#include <math.h>

#define assert_near(value, expected, tolerance)                                                    \
    assert_true(fabs((value) - (expected)) <= (tolerance))
