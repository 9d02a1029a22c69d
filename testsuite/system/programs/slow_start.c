/* A library whose constructor computes for a while, before the probe's has run. */
#include "testsuite/system/programs/common.h"

__attribute__((constructor)) static void prepare(void)
{
    COMPUTE(0.3);
}
