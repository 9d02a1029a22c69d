/* Compares two stored runs. */
#pragma once

#include "db/comparison.h"
#include "engine/search.h"

/* Of the options it reads the program, the strategy and the threshold. The comparison must be freed
 * either way. */
int comparison_make(struct db_comparison *comparison, const struct search_options *options,
                    struct db *db, const int64_t runs[2], struct error *error);
void comparison_free(struct db_comparison *comparison);

/* Appends the records that let a run at another size be compared with that one. */
int comparison_add_paces(const struct asl_program *program, struct db *db, int64_t run,
                         struct bytes *series);
