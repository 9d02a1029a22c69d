/* Sorts the values of a step's ranks into places that the user knows: sites, functions and lines.
 */
#pragma once

#include "engine/model.h"

void places_fill(struct model *model, struct step *step);

/* The step's place with that key, which is added if need be; and its part on a rank. A place's
 * parts must be asked for in the order of the ranks. */
struct place *places_whole(struct model *model, struct place wanted);
struct place *places_on_rank(struct model *model, struct place *whole, struct rank *rank);
