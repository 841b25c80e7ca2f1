/* The formats whose libraries this build lacks. */
#include "hwtrace/format.h"

G_GNUC_UNUSED static void *refuse(const FormatOptions *options, G_GNUC_UNUSED TraceTraits *traits,
                                  GError **error)
{
    return fail_null(error, ERROR_UNSUPPORTED, "this perch was built without %s",
                     options->index->type == AUXTRACE_INTEL_PT ? "libipt" : "OpenCSD");
}

#if !HAS_LIBIPT
const TraceFormat intel_pt_format = {.open = refuse};
#endif
#if !HAS_OPENCSD
const TraceFormat coresight_format = {.open = refuse};
#endif
