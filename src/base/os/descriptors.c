#include "base/os/descriptors.h"

#include <sys/resource.h>
#include <unistd.h>

void descriptors_close_between(int first, int end)
{
    struct rlimit limit;
    if (first >= end || close_range((unsigned)first, (unsigned)end - 1, 0) == 0 ||
        getrlimit(RLIMIT_NOFILE, &limit) != 0)
        return;
    for (int fd = first; fd < end && (rlim_t)fd < limit.rlim_cur; fd++) /* before Linux 5.9 */
        close(fd);
}
