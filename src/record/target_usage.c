#include "record/target_usage.h"

#include <unistd.h>

TargetUsage target_usage_read(const Measurement *measurement, const GArray *unrecorded_pids)
{
    const struct rusage *command = &measurement->workload.usage;
    if (measurement->target.kind == TARGET_COMMAND)
        return (TargetUsage){.peak_memory = (u64)command->ru_maxrss << 10,
                             .system_time = (u64)command->ru_stime.tv_sec * NS_PER_SECOND +
                                            (u64)command->ru_stime.tv_usec * 1000};
    TargetUsage usage = {0};
    FOR_EACH(pid_t, pid, measurement->target.pids) {
        usage.peak_memory = MAX(usage.peak_memory, process_peak_memory(*pid));
        usage.system_time += process_system_time(*pid);
    }
    FOR_EACH(pid_t, pid, unrecorded_pids)
        if (*pid != getpid())
            process_add_cpu_times(*pid, &usage.unrecorded_time, &usage.unrecorded_time);
    return usage;
}

TargetUsage target_usage_since(TargetUsage now, const TargetUsage *earlier)
{
    now.system_time = time_between(earlier->system_time, now.system_time);
    now.unrecorded_time = time_between(earlier->unrecorded_time, now.unrecorded_time);
    return now;
}
