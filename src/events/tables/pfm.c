#include "events/tables/pfm.h"

#include "base/library.h"

#include <perfmon/pfmlib_perf_event.h>

static void *load(void)
{
    void *library = library_load(PFM_LIBRARY);
    return library && FIND(library, pfm_initialize)() == PFM_SUCCESS ? library : NULL;
}

bool pfm_encode(const char *name, PfmEncoding *encoding)
{
    void *library = load();
    struct perf_event_attr attr = {.size = sizeof attr};
    pfm_perf_encode_arg_t request = {.attr = &attr, .size = sizeof request};
    if (!library || FIND(library, pfm_get_os_event_encoding)(name, PFM_PLM0 | PFM_PLM3,
                                                             PFM_OS_PERF_EVENT, &request))
        return false;
    *encoding = (PfmEncoding){.type = attr.type,
                              .config = attr.config,
                              .config1 = attr.config1,
                              .config2 = attr.config2,
                              .excludes_user = attr.exclude_user,
                              .excludes_kernel = attr.exclude_kernel};
    return true;
}

static void visit_event(void *library, int index, PfmVisitor *visit, void *context)
{
    pfm_event_info_t event = {.size = sizeof event};
    if (FIND(library, pfm_get_event_info)(index, PFM_OS_PERF_EVENT, &event))
        return;
    bool has_masks = false;
    for (int i = 0; i < event.nattrs; i++) {
        pfm_event_attr_info_t mask = {.size = sizeof mask};
        if (FIND(library, pfm_get_event_attr_info)(index, i, PFM_OS_PERF_EVENT, &mask) ||
            mask.type != PFM_ATTR_UMASK)
            continue;
        g_autofree char *name = g_strconcat(event.name, ".", mask.name, NULL);
        visit(context, name, mask.desc);
        has_masks = true;
    }
    if (!has_masks)
        visit(context, event.name, event.desc);
}

void pfm_visit(PfmVisitor *visit, void *context)
{
    void *library = load();
    for (pfm_pmu_t id = 0; library && id < PFM_PMU_MAX; id++) {
        pfm_pmu_info_t pmu = {.size = sizeof pmu};
        if (FIND(library, pfm_get_pmu_info)(id, &pmu) || !pmu.is_present ||
            pmu.type != PFM_PMU_TYPE_CORE)
            continue;
        for (int i = pmu.first_event; i >= 0; i = FIND(library, pfm_get_event_next)(i))
            visit_event(library, i, visit, context);
    }
}
