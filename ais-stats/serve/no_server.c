/* --serve, in a build without libevent. */
#include <stdlib.h>

#include "complain.h"
#include "modes.h"

int serve_metrics(const struct options *options)
{
    (void)options;
    complain("this ais-stats was built without libevent, so it cannot --serve; build it with "
             "-Dlibevent=enabled, or write a file with --format prometheus");
    return EXIT_FAILURE;
}
