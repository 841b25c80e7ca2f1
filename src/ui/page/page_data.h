/* The parts of a page's data that a profile and a comparison have in common. */
#pragma once

#include "profile/stacks/sample_walk.h"
#include "ui/json_text.h"
#include "ui/terminal.h"

/* Some of a thread's weight, spread over `span` slots of time. */
typedef struct {
    u32 slot, stack, span;
    Weight weight;
} PageEntry;

typedef struct {
    const StackTree *tree;
    InternTable *stacks;
    json_t *root;  /* the small members; the large ones are written as text */
    GString *json; /* starts with the series, which are too large to copy */
    GString *listings, *schedule;
    u32 series_count;
} PageData;

/* The parts of a walk that every page needs. */
#define PAGE_WALK (WALK_TREE | WALK_SELF)

void page_data_init(PageData *page, const StackTree *tree, const char *title);
void page_data_clear(PageData *page);

/* Adds a recording's details, filters, idle threads and warnings. `label` is "before" or "after" in
 * a comparison, or else NULL. */
void page_data_describe(PageData *page, const Profile *profile, const Filter *filter,
                        const char *label);

/* The words of a command line, as JSON. */
json_t *page_data_words(char **words);

/* The page's number for a stack, which is added if it is new. */
u32 page_data_stack(PageData *page, const WalkedStack *stack);

static inline bool page_stack_is_idle(const WalkedTable *walked, const WalkedStack *stack)
{
    GHashTable *idle = walked->histogram->profile->idle_threads;
    return idle && g_hash_table_contains(idle, stack->tally->context->life);
}

/* These return the new item's number. The entries are sorted and merged. */
u32 page_data_add_thread(PageData *page, i32 pid, i32 tid, const char *name);
u32 page_data_add_series(PageData *page, u32 thread, WaitKind state, bool is_idle, GArray *entries);

/* Takes ownership of `series` and `comparison`. The latter may be NULL. */
void page_data_add_view(PageData *page, const Histogram *histogram, const HistogramTable *table,
                        json_t *series, json_t *comparison);

void page_data_write(PageData *page, Terminal *terminal);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PageData, page_data_clear)
