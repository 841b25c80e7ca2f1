#include "analysis/build_ids.h"

#include "analysis/hits.h"
#include "binary/id_list.h"

GArray *build_ids_list(Session *session, bool only_hit)
{
    g_autoptr(GArray) table = header_build_ids(session->header);
    if (table->len && !only_hit)
        return id_list_without_repeats(table);
    g_autoptr(GPtrArray) hit = hits_binaries(session);
    return id_list_of(hit);
}
