/* What the terminal browser is to show. `top --stdio` takes the same options. */
#pragma once

#include "profile/collect/live_profile.h"
#include "profile/summary/summary.h"
#include "ui/annotation/code_lines.h"
#include "ui/report/false_sharing_text.h"
#include "ui/terminal.h"

#define WAITING_FOR_CODE "The function to annotate has no samples yet."
#define NO_ROWS "Nothing passes the filters."

typedef struct {
    const Query *query;     /* the profile's query: see histogram_view_options */
    const Profile *profile; /* NULL with `live` */
    const Summary *summary; /* of that profile; if set, the browser starts with it */
    bool shows_idle;        /* at first, though the query hides idle threads */
    u64 samples_per_row;    /* how many single samples a row offers; see row_samples.h */
    const GArray *widths;
    const AnnotationOptions *annotation;
    CodeStyle code_style;
    bool starts_in_code;
    const char *first_function; /* the function to annotate first; NULL: the hottest */
    const Sharing *sharing;     /* if set, the browser starts with these cache lines */
    SharingLayout sharing_layout;
    const Terminal *terminal; /* if set, the browser ends when this reports a changed input */

    LiveProfile *live;
    u64 refresh_ns;
    bool zeroes; /* drop samples at each refresh, instead of letting them decay */
} BrowserOptions;
