#include "commands/report/report_page.h"

#include "cli/result_file.h"
#include "commands/report/report_words.h"
#include "profile/loaded_profile.h"
#include "ui/page/page.h"

const Option page_options[] = {
    {0, "with-source", NULL, "put the source of the hottest functions in the page",
     offsetof(PageSettings, has_source), option_flag},
    OPTIONS_END,
};

/* The file is never removed, since the browser reads it after perch has exited. */
static char *temporary_page(void)
{
    g_autofree char *unique = g_uuid_string_random();
    return g_strdup_printf("%s/perch-%s.html", g_get_tmp_dir(), unique);
}

static bool open_in_browser(const char *path, GError **error)
{
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    const char *words[] = {"xdg-open", absolute, NULL};
    int status;
    return (g_spawn_sync(NULL, (char **)words, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, NULL, NULL,
                         &status, NULL) &&
            status == 0) ||
           fail(error, ERROR_SYSTEM,
                "wrote %s, but xdg-open could not open it (open it in a browser yourself)",
                absolute);
}

static bool write_page(const Invocation *invocation, Session *session, const InputSettings *input,
                       const ReportOptions *report, const AnnotationOptions *annotation,
                       const PageSettings *settings, Terminal *terminal, GError **error)
{
    ReportOptions options = *report;
    const bool shows_sharing =
        settings->shows_sharing ||
        (query_can_show_sharing(session->header) && !query_can_show_wall(session->header));
    options.extra_needs =
        extra_needs_union(TIMELINE_NEEDS, shows_sharing ? SHARING_NEEDS : (ExtraNeeds){0});
    options.extra_needs.cpu_history = true;
    options = loaded_profile_options_for_stacks(options);
    options.wall = false;
    /* Idle threads are found even if they are shown at first, so that the page can hide them. */
    options.hides_idle = true;
    g_auto(LoadedProfile) loaded;
    if (!loaded_profile_read(&loaded, session, &input->filter, &options, error) ||
        !input_has_samples(session, loaded.histogram, error))
        return false;

    g_auto(Query) wall_query = {0};
    options.hides_idle = report->hides_idle;
    options.wall = report->wall || query_can_show_wall(session->header);
    if (options.wall && !query_init(&wall_query, &options, &loaded.filter, session, error))
        return false;
    g_autoptr(Histogram) wall = options.wall ? histogram_new(loaded.profile, &wall_query) : NULL;
    if (wall && !wall->tables->len)
        g_clear_pointer(&wall, histogram_free);
    g_autoptr(Sharing) sharing =
        shows_sharing ? sharing_new(loaded.profile, &loaded.query, &settings->sharing) : NULL;
    g_autoptr(SampleWalk) walk = sample_walk_new((TreeShape){0});
    FOR_EACH_POINTER(HistogramTable, table, loaded.histogram->tables)
        sample_walk_add(walk, loaded.histogram, table, PAGE_WALK | WALK_TIMELINES);
    /* The walk has its own copy of the samples, and writing the page takes much memory. */
    g_clear_pointer(&loaded.profile->hits, g_array_unref);
    g_autoptr(GArray) listings = hot_listings_new(walk, wall, annotation);
    g_auto(GStrv) words = report_words(invocation, session, report);
    page_write(&(PageContent){.walk = walk,
                              .listings = listings,
                              .omits_source = annotation->source == CHOICE_NO,
                              .query = &loaded.query,
                              .report_words = words,
                              .wall = wall,
                              .cpus = loaded.cpu_slices ? &loaded.history : NULL,
                              .sharing = sharing},
               terminal);
    return true;
}

bool report_page(Invocation *invocation, Session *session, const InputSettings *input,
                 const ReportOptions *report, const AnnotationOptions *annotation,
                 const PageSettings *settings, GError **error)
{
    if (settings->opens && g_strcmp0(settings->path, "-") == 0)
        return fail(error, ERROR_INVALID, "--gtk needs a file to open, and not standard output");
    g_autofree char *path = settings->path ? g_strdup(settings->path) : temporary_page();
    /* Pages get passed around, so source is included only if the command line asks for it, and not
     * the configuration. */
    AnnotationOptions listing = *annotation;
    const bool is_asked = listing.source == CHOICE_YES && invocation_has_any(invocation, "source");
    listing.source = settings->has_source || is_asked ? CHOICE_YES : CHOICE_NO;
    g_auto(ResultFile) result = {0};
    if (!result_file_open(&result, invocation, path, &kind_page, error) ||
        !write_page(invocation, session, input, report, &listing, settings, result.terminal,
                    error) ||
        !input_is_unchanged(session, error) || !result_file_finish(&result, error))
        return false;
    if (!settings->path && !invocation->is_quiet)
        terminal_say("opening %s", path);
    return !settings->opens || open_in_browser(path, error);
}
