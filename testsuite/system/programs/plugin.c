/* A library that is loaded, kept busy and unloaded. */
#include "common.h"

void plugin_work(void);

void plugin_work(void)
{
    COMPUTE(0.002);
}
