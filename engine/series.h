/* How the places of a program grow over runs at several sizes. */
#pragma once

#include "engine/model.h"

/* Appends the run's paces, as records for a run at another size to take in. */
void series_write(const struct model *model, struct link *link);

/* Notes it as a lack if the other runs have turned out to be no smaller than this one. */
void series_check(const struct model *model, struct evidence *evidence);
