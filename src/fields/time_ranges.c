#include "fields/time_ranges.h"

#include "base/error.h"

/* Avoids a double, which cannot hold the nanoseconds of a long uptime. */
static bool parse_seconds(const char *text, u64 if_empty, u64 *ns)
{
    *ns = if_empty;
    if (!*text)
        return true;
    g_auto(GStrv) parts = g_strsplit(text, ".", 2);
    const char *decimals = parts[1] ?: "";
    g_autofree char *fraction = g_strconcat(decimals, "000000000", NULL);
    guint64 seconds = 0, rest;
    fraction[9] = '\0';
    if ((*parts[0] && !g_ascii_string_to_unsigned(parts[0], 10, 0, UINT64_MAX / NS_PER_SECOND - 1,
                                                  &seconds, NULL)) ||
        !g_ascii_string_to_unsigned(fraction, 10, 0, NS_PER_SECOND, &rest, NULL))
        return false;
    *ns = seconds * NS_PER_SECOND + rest;
    return true;
}

static bool parse_absolute(const char *text, TimeRange *range)
{
    g_auto(GStrv) ends = g_strsplit(text, ",", 2);
    return parse_seconds(ends[0], 0, &range->first) &&
           parse_seconds(ends[1] ?: "", UINT64_MAX, &range->last);
}

/* "10%" is the first tenth, "10%/3" the third, and "20%-50%" a range. */
static bool parse_percentages(const char *text, TimeRange whole, TimeRange *range)
{
    char *rest;
    double from = 0, to = g_ascii_strtod(text, &rest);
    if (rest == text || *rest++ != '%')
        return false;
    if (*rest == '/') {
        double slice = (double)g_ascii_strtoull(rest + 1, &rest, 10);
        from = to * (slice - 1);
        to *= slice;
    } else if (*rest == '-') {
        from = to;
        to = g_ascii_strtod(rest + 1, &rest);
        if (*rest++ != '%')
            return false;
    }
    if (*rest || !(from >= 0 && from < to && to <= 100))
        return false;
    double length = (double)(whole.last - whole.first) / 100;
    range->first = whole.first + (u64)(length * from + 0.5);
    range->last = to == 100 ? whole.last : whole.first + (u64)(length * to + 0.5) - 1;
    return true;
}

static int compare_starts(const void *a, const void *b)
{
    return COMPARE(((const TimeRange *)a)->first, ((const TimeRange *)b)->first);
}

static GArray *merged(GArray *ranges)
{
    g_array_sort(ranges, compare_starts);
    TimeRange *kept = &g_array_index(ranges, TimeRange, 0);
    FOR_EACH(TimeRange, range, ranges) {
        if (range->first > time_range_end(kept))
            *++kept = *range;
        kept->last = MAX(kept->last, range->last);
    }
    return g_array_set_size(ranges, (guint)(kept + 1 - (TimeRange *)ranges->data));
}

GArray *time_ranges_parse(const char *text, const Header *header, GError **error)
{
    TimeRange whole, range;
    bool is_relative = strchr(text, '%');
    if (is_relative && !header_sample_times(header, &whole.first, &whole.last))
        return fail_null(error, ERROR_UNSUPPORTED,
                         "--time: this recording does not say when it began and ended, so "
                         "give seconds, not percentages");

    g_autoptr(GArray) ranges = ARRAY_OF(TimeRange);
    g_auto(GStrv) items = g_strsplit_set(text, is_relative ? ", " : " ", -1);
    for (char **item = items; *item; item++) {
        if (!**item)
            continue;
        if (!(is_relative ? parse_percentages(*item, whole, &range)
                          : parse_absolute(*item, &range) && range.first <= range.last))
            return fail_null(
                error, ERROR_INVALID,
                "--time: '%s' is not a range such as 1234.5,1236 or 10%%/2 or 0%%-10%%", *item);
        g_array_append_val(ranges, range);
    }
    return ranges->len ? merged(g_steal_pointer(&ranges))
                       : fail_null(error, ERROR_INVALID, "--time: no range is given");
}
