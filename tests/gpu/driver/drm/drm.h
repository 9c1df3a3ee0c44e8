/* The kernel's kfd_ioctl.h asks for this name, which Debian has only in libdrm's folder. */
#include <libdrm/drm.h>
