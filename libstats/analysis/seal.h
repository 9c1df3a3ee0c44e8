/* Finishing a profile. */
#pragma once

#include "profile/builder.h"

/* Derives the totals, the functions' times and the findings. Nothing changes afterwards. */
enum ais_status profile_seal(struct ais_profile *profile);

/* Seals it into `result`, or frees it and leaves NULL there. It may be a failed profile_new(). */
enum ais_status profile_deliver(struct ais_profile *profile, struct ais_profile **result);
