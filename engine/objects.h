/* The data model's objects with their attributes, for the database's views. */
#pragma once

#include "engine/hypotheses.h"

/* `attributes` is a JSON object, and lives for the call. */
typedef void object_taker(void *context, const char *class, struct subject subject,
                          const char *attributes);

/* Gives each object of the latest model, and each place but a line on each of its ranks too. */
void objects_list(struct hypotheses *hypotheses, object_taker *take, void *context);
