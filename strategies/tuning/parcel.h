/* The changes in a view, packed into a folder that another node can unpack into its own view. */
#pragma once

#include "strategies/tuning/view.h"

/* Packs all changes, or only those since view_mark, into the new folder `parcel`. What is in
 * VIEW_MEMORY and the session folders of MPI belong to the node, and are left out. */
int parcel_pack(const struct view *view, bool all, const char *parcel, struct error *error);

/* Makes the changes at their own paths, so this process must be in a view. */
int parcel_unpack(const char *parcel, struct error *error);

/* Likewise for each parcel in a folder, in the order of their names. */
int parcel_unpack_all(const char *folder, struct error *error);
