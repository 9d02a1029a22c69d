/* Names the data at an address of the program's. */
#pragma once

#include "agents/lab/specimen.h"

/* What is added to the binary's addresses; false if it is not mapped. */
bool variables_find_bias(const struct replica *replica, const char *binary, uint64_t *bias);

/* Returns the address at which the variable starts, or 0 if only its kind of memory is known. */
uint64_t variables_name(const struct specimen *specimen, uint64_t address,
                        struct variable *variable);
