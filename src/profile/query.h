/* What a report is to show, worked out from the user's options and what was recorded. */
#pragma once

#include "fields/list.h"
#include "profile/collect/profile.h"
#include "profile/graph_options.h"

/* What a browser has narrowed the view to. */
typedef struct {
    const char *comm; /* of the samples' threads; NULL: any */
    i32 tid;
    bool has_tid;
    const char *binary; /* the long name of the rows' binary; NULL: any */
    bool hides_kernel, hides_user;
} Zoom;

/* What a view needs the profile to be collected with, beyond what its columns need. */
typedef struct {
    Needs needs;
    SymbolDetail detail;
    bool stacks, hits, cpu_history;
} ExtraNeeds;

static inline ExtraNeeds extra_needs_union(ExtraNeeds a, ExtraNeeds b)
{
    return (ExtraNeeds){.needs = a.needs | b.needs,
                        .detail = a.detail | b.detail,
                        .stacks = a.stacks || b.stacks,
                        .hits = a.hits || b.hits,
                        .cpu_history = a.cpu_history || b.cpu_history};
}

/* For a report of memory accesses, which are weighed by their latency. */
typedef struct {
    bool is_on, is_by_type;
    bool shows_physical_address, shows_page_size;
    u64 operations; /* see ProfileQuery */
} MemoryMode;

typedef struct {
    const char *sort, *fields;
    const char *usual_keys;               /* the default for ordinary samples; NULL: report's */
    const char *parent, *ignored_callees; /* regular expressions; or NULL */
    const char *socket;                   /* the number of the only one to show; or NULL */
    const char *symbol_filter;
    bool may_search_cells; /* for symbol_filter, if no key is a function */
    const char *event;     /* the only event that will be shown; NULL: any */
    Choice children, group, branches;
    bool excludes_other;     /* the samples without a parent */
    bool has_branch_history; /* in call graphs */
    bool is_of_blocks;       /* --total-cycles */
    bool adds_latency;       /* after the overhead */
    bool borrows_graphs;     /* for events without stacks, from the first that has them */
    Choice skips_empty;      /* the members of a group that have no samples */
    Choice hybrid_merge; /* whether an event is the sum over the kinds of core; by default it is */
    bool hierarchy, inlines, raw_trace, relative, wall, latency;
    bool hides_idle; /* in the wall-clock view; see waits/idle_threads.h */
    bool show_samples, show_period, show_modes;
    double percent_limit;
    u64 least_samples, most_rows; /* 0: no limit */
    u64 sorted_member;            /* the event of a group that orders the rows */
    u64 time_quantum;
    GraphOptions graph;
    FieldStyle style;
    MemoryMode memory;
    Zoom zoom;
    ExtraNeeds extra_needs;
    const Visitor *also_visit; /* see ProfileQuery */
} ReportOptions;

typedef struct {
    ReportOptions options;
    GArray *columns; /* Field, as shown */
    GArray *order;   /* Field, as sorted on; has every column */
    GArray *keys;    /* Field: those of `order` that are not sums */
    /* The sums that limits and call graphs go by: the latencies, if the rows' order does. */
    RowSum self_sum, children_sum;
    bool has_children, has_graphs, searches_cells, is_of_branches;
    bool is_of_accesses; /* a sample that touched no memory is in no row */
    const Event *clock;  /* for the wall-clock view: the event that waits are added to */
    GArray *cpu_places;  /* CpuPlace; NULL unless sockets are needed */
    i32 socket;
    ProfileQuery profile;
    SymbolDetail detail;
} Query;

/* Whether any event was recorded with stacks. */
bool query_can_show_children(const Session *session);

/* Whether the recording has both running time and waits, as the wall-clock view needs. */
bool query_can_show_wall(const Header *header);

/* Whether the recording was made for `mem` or `c2c`. */
bool query_can_show_sharing(const Header *header);
/* Fails unless the recording has data addresses, or the registers to estimate them from. */
bool query_check_accesses(const Session *session, GError **error);

/* `filter` must outlive the query. For options that the user gave, follow it with query_check. */
bool query_init(Query *query, const ReportOptions *given, const Filter *filter,
                const Session *session, GError **error);
void query_clear(Query *query);

/* Whether the tally is of an idle thread, and so is in neither the rows nor the totals. */
bool query_hides_as_idle(const Query *query, const Profile *profile, const Tally *tally);

/* Whether the filter and the zoom let a tally into the rows. */
bool query_selects(const Query *query, const Profile *profile, const Tally *tally);

/* Whether a place of a selected tally counts in a row. */
bool query_shows_place(const Query *query, const Place *place);

/* The single value that a filter allows for a field, or NULL. The heading shows that value, so the
 * column can be left out. */
const char *query_fixed_value(const Query *query, const Field *field);
bool query_leaves_out(const Query *query, const Field *field);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Query, query_clear)
